// Going back over answers: taking back the last, confirming a saved one, and working through the conflicts.

const COMMAND = navigator.platform.startsWith("Mac") ? "⌘" : "Ctrl+";

class Review {
  constructor(say) {
    this.say = say;
    this.controls = element("span", "ts-review");
  }

  // Returns whether it has gone on to another task, since the conflict on this one has just been settled.
  open(scene) {
    const task = Number(studio.task.id);
    const { reviews } = scene.state;
    const wasSettled = this.inConflict === task && !reviews.includes(task);
    this.inConflict = reviews.includes(task) ? task : null;
    this.next = reviews[(reviews.indexOf(task) + 1) % reviews.length];
    this.first = studio.selected;
    if (wasSettled && !studio.isStream && this.next) {
      studio.open(this.next);
      return true;
    }
    if (wasSettled && !this.next) this.say("That was the last to review.");
    if (this.tookBack) this.say("Your answer was taken back. Answer again.");
    this.tookBack = false;

    const controls = [];
    if (studio.isSaved) controls.push(button("ts-confirm", "Confirm", `${COMMAND}Enter`, () => this.confirm()));
    if (studio.isStream) controls.push(button("ts-undo", "Take back last answer", `${COMMAND}Z`, () => this.takeBack()));
    if (this.next && this.next !== task) {
      const text = this.inConflict ? "Next conflict" : "Review the conflicts";
      controls.unshift(button("ts-next", text, "", () => studio.open(this.next)));
    }
    this.controls.replaceChildren(...controls);
    return false;
  }

  confirm() {
    if (!studio.isBusy) studio.update();
  }

  // Like any undo, it first takes back a choice that has not been submitted.
  undo() {
    if (this.first && studio.selected !== this.first) studio.select(this.first);
    else if (studio.isStream) this.takeBack();
  }

  async takeBack() {
    if (studio.isBusy || this.tookBack) return;
    this.tookBack = true;
    try {
      if (await studio.takeBack()) return;
      this.say("You have no answer to take back.", true);
    } catch {
      this.say("The answer could not be taken back.", true);
    }
    this.tookBack = false;
  }
}
