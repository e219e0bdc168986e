// Choosing an answer by typing. Label Studio's own keys are single, and unselect what is selected, so these replace them.

const NEXT_DIGIT_MS = 1500; // a digit that comes later starts a new number. Set by hand.
const MIN_DIGITS = 2; // a number is complete at this many digits, unless somebody has a longer one

// A digit, or a letter with any "shift+". On a layout without them, it goes by the key's place.
function typedKey(event) {
  const key = /^[a-z0-9]$/i.test(event.key) ? event.key : event.code.match(/^(?:Key|Digit)(.)$/)?.[1];
  return key && (event.shiftKey && !/\d/.test(key) ? "shift+" : "") + key.toLowerCase();
}

class Typing {
  constructor(say) {
    this.say = say;
    this.reset();
  }

  reset() {
    Object.assign(this, { digits: "", typedAt: 0, team: null, isUnresolved: false });
    this.say("");
  }

  press(key, now) {
    const card = cards().find((each) => each.key === key);
    if (/\d/.test(key)) {
      const longest = Math.max(MIN_DIGITS, ...cards().map((each) => each.key?.match(/^\d*/)[0].length ?? 0));
      const goesOn = now - this.typedAt < NEXT_DIGIT_MS && this.digits.length < longest;
      if (!goesOn) this.likelyTeam = cardOf(studio.selected)?.team;
      if (!goesOn && this.digits) this.team = null; // it was given for the number before
      Object.assign(this, { digits: (goesOn ? this.digits : "") + key, typedAt: now });
      this.chooseNumber();
    } else if (card?.team === key && this.digits && this.lastKey !== key) {
      Object.assign(this, { team: key, typedAt: 0 });
      this.chooseNumber();
    } else if (card) {
      this.reset();
      this.team = card.team === key ? key : null;
      studio.select(card.answer);
    }
    this.lastKey = key;
  }

  chooseNumber() {
    const { digits, team } = this;
    const teamName = (key) => cards().find((card) => card.key === key).title;
    const wearers = cards().filter((card) => card.key === digits && (!team || card.team === team));
    const chosen = wearers.find((card) => card.team === this.likelyTeam) ?? wearers[0];
    this.isUnresolved = !chosen;
    if (!chosen) return this.say(`Nobody${team ? ` in ${teamName(team)}` : ""} has number ${digits}. Esc clears it.`, true);
    studio.select(chosen.answer);
    const others = wearers.filter((card) => card !== chosen && card.team);
    const hints = others.map((card) => `Press ${card.team} for ${teamName(card.team)}.`);
    this.say([`${chosen.title}${chosen.team ? `, ${teamName(chosen.team)}` : ""}.`, ...hints].join(" "));
  }
}
