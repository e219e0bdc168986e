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
    this.own.replaceChildren(...(scene.question?.views ?? own).map((view) => this.picture(view)));

    const card = (player) => `.ts-card[data-answer="${CSS.escape(player)}"]`;
    const thumbnails = Object.entries(scene.state.players)
      .map(([player, views]) => `${card(player)} .ts-view { display: block; ${scene.tileStyle(views[0])} }`)
      .join("\n");
    if (this.cardStyle.textContent !== thumbnails) this.cardStyle.textContent = thumbnails;
    this.dimStyle.textContent = [...this.elsewhere].map((player) => `${card(player)} { --ts-dim: 0.3; }`).join("\n");
  }

  // A view from another tracklet of the run has a third entry, its seconds from this tracklet.
  picture(view) {
    const offset = view[2] === undefined ? "" : element("small", "", `${Math.abs(view[2])} s ${view[2] < 0 ? "before" : "after"}`);
    const made = element("span", "ts-view", offset);
    made.style.cssText = this.scene.tileStyle(view);
    return made;
  }

  // Called on every animation frame. The selected player, and one who is pointed at, take the last places.
  compare() {
    const { scene, elsewhere } = this;
    const wanted = [studio.selected, this.pointedAt];
    if (this.compared === String(wanted)) return;
    this.compared = String(wanted);
    const hasPictures = (player) => Object.hasOwn(scene.state.players, player) && cardOf(player);
    const chances = new Map(scene.question?.candidates ?? []);
    const possible = [...chances.keys()].filter((player) => hasPictures(player) && !elsewhere.has(player));
    const shown = [...new Set([...possible, ...wanted.filter(hasPictures)])];
    while (shown.length > MOST_CANDIDATES) shown.splice(shown.findLastIndex((player) => !wanted.includes(player)), 1);

    const groups = shown.map((player) => {
      const { key, title } = cardOf(player);
      const chance = chances.get(player) ? `${Math.round(100 * chances.get(player))}%` : "";
      const remark = element("small", "", elsewhere.has(player) ? "is elsewhere at this moment" : chance);
      const caption = element("div", "ts-caption", key && !title.startsWith(`${key} `) && element("kbd", "", key), element("b", "", title), remark);
      const views = element("div", "ts-views", ...scene.state.players[player].map((view) => this.picture(view)));
      const group = element("div", `ts-candidate${player === wanted[0] ? " ts-selected" : ""}`, caption, views);
      group.dataset.answer = player;
      caption.onclick = () => studio.select(player);
      return group;
    });
    const more = possible.filter((player) => !shown.includes(player)).length;
    if (more) groups.at(-1).firstChild.append(element("small", "ts-more", `and ${more} more`));
    this.candidates.replaceChildren(...(groups.length ? groups : [element("p", "", this.whyNone(chances.size))]));
  }

  whyNone(found) {
    if (!this.scene.question) return "Point at a card to see that player here.";
    if (!found) return "Nobody in this kit has a name yet.";
    return `${found === 1 ? "The one player" : `All ${found} players`} found in this kit so far ${found === 1 ? "is" : "are"} elsewhere at this moment.`;
  }
}
