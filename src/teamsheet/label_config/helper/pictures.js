// The pictures of the person, of those who he could be, and on the cards.

const MOST_CANDIDATES = 3; // so many fit side by side with two pictures each

class Pictures {
  constructor() {
    this.own = element("div", "ts-views ts-own");
    this.candidates = element("div", "ts-candidates");
    // The cards belong to Label Studio, which draws them anew at any time. So they are changed only through a style.
    this.cardStyle = document.head.appendChild(element("style", ""));
    this.dimStyle = document.head.appendChild(element("style", ""));
    document.addEventListener("mouseover", ({ target }) => {
      this.pointedAt = target.closest?.(".ts-roster .lsf-choice")?.querySelector("input").name;
    });
  }

  open(scene) {
    Object.assign(this, { scene, elsewhere: scene.findElsewhere(), compared: null, pointedAt: null });
    const own = Array.from({ length: scene.tiles }, (_, tile) => [scene.data.tracklet, tile]);
    const views = scene.question?.views ?? own;
    this.run = new Set(views.map(([tracklet]) => tracklet));
    this.own.replaceChildren(...views.map((view) => this.picture(view)));

    const card = (player) => `.ts-card[data-answer="${CSS.escape(player)}"]`;
    const thumbnails = Object.entries(scene.state.players)
      .map(([player, views]) => `${card(player)} .ts-view { display: block; ${scene.tileStyle(views[0])} }`)
      .join("\n");
    if (this.cardStyle.textContent !== thumbnails) this.cardStyle.textContent = thumbnails;
    this.dimStyle.textContent = [...this.elsewhere].map((player) => `${card(player)} { --ts-dim: 0.3; }`).join("\n");
  }

  // A view's third entry, if it has one, is its caption.
  picture(view) {
    const made = element("span", "ts-view", view[2] && element("small", "", view[2]));
    made.style.cssText = this.scene.tileStyle(view);
    return made;
  }

  // Called on every animation frame. The selected player is always shown, and one who is pointed at has the whole row.
  compare() {
    const { scene, elsewhere } = this;
    const wanted = [studio.selected, this.pointedAt];
    if (this.compared === String(wanted)) return;
    this.compared = String(wanted);
    const hasPictures = (player) => Object.hasOwn(scene.state.players, player) && cardOf(player);
    const chances = new Map(scene.question?.candidates ?? []);
    const possible = [...chances.keys()].filter((player) => hasPictures(player) && !elsewhere.has(player));
    const likeliest = [...new Set([...possible, ...wanted.slice(0, 1).filter(hasPictures)])];
    while (likeliest.length > MOST_CANDIDATES) likeliest.splice(likeliest.findLastIndex((each) => each !== wanted[0]), 1);
    const shown = hasPictures(this.pointedAt) ? [this.pointedAt] : likeliest;

    const groups = shown.map((player) => {
      const { key, title } = cardOf(player);
      const chance = chances.get(player) ? `${Math.round(100 * chances.get(player))}%` : "";
      const remark = element("small", "", elsewhere.has(player) ? "is elsewhere at the same time" : chance);
      const caption = element("div", "ts-caption", key && !title.startsWith(`${key} `) && element("kbd", "", key), element("b", "", title), remark);
      // To compare the person with pictures of this very run would prove nothing.
      const others = scene.state.players[player].filter(([tracklet]) => !this.run.has(tracklet));
      const none = element("p", "", "There are no other pictures of this player.");
      const views = element("div", "ts-views", ...(others.length ? others.map((view) => this.picture(view)) : [none]));
      const group = element("div", `ts-candidate${player === wanted[0] ? " ts-selected" : ""}`, caption, views);
      group.dataset.answer = player;
      caption.onclick = () => studio.select(player);
      return group;
    });
    const more = possible.filter((player) => !shown.includes(player)).length;
    if (more && shown === likeliest) groups.at(-1).firstChild.append(element("small", "ts-more", `and ${more} more`));
    this.candidates.replaceChildren(...(groups.length ? groups : [element("p", "", this.whyNone(chances.size))]));
  }

  whyNone(found) {
    if (!this.scene.question) return "Point at a card to see that player here.";
    if (!found) return "Nobody in this kit has a name yet.";
    return "Everybody found in this kit so far is elsewhere at the same time, so their cards are dimmed.";
  }
}
