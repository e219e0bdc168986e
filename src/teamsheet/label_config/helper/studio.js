// All that the helper uses of Label Studio's page. `Htx` is its editor and `DM` its Data Manager, as of 1.23.

const studio = {
  get task() {
    return window.Htx.task;
  },
  get annotation() {
    return window.Htx.annotationStore.selected;
  },
  get isSaved() {
    return Boolean(this.annotation.pk) && this.annotation.type === "annotation" && !this.annotation.skipped;
  },
  get isStream() {
    return window.DM.isLabelStreamMode;
  },
  get isBusy() {
    return window.Htx.isLoading || window.Htx.isSubmitting;
  },
  get selected() {
    return document.querySelector(".ts-roster input:checked")?.name;
  },

  select(answer) {
    if (answer !== this.selected) document.querySelector(`.ts-roster input[name="${CSS.escape(answer)}"]`)?.click();
  },

  // Label Studio's own button is disabled while nothing has changed.
  update() {
    this.annotation.submissionInProgress();
    window.Htx.updateAnnotation();
  },

  open(task) {
    if (this.isStream) location.assign(`${location.pathname}?task=${task}`);
    else window.DM.startLabeling({ id: task });
  },

  // Deletes this user's last answer in the stream, and shows its task again. Returns whether there was one.
  async takeBack() {
    const history = await window.DM.taskStore.loadTaskHistory({ projectId: window.DM.project.id });
    const last = history.findLast((each) => each.annotationId);
    if (!last) return false;
    const reply = await window.DM.apiCall("deleteAnnotation", { taskID: last.taskId, annotationID: last.annotationId });
    if (reply?.error) throw new Error(reply.error);
    await window.DM.LSF.loadTask(last.taskId);
    return true;
  },
};

// The cards in the labelling config. Their data are `answer`, `title`, `key`, and `team`, which is the team's key.
function cards() {
  return [...document.querySelectorAll(".ts-card")].map((card) => card.dataset);
}

function cardOf(answer) {
  return cards().find((card) => card.answer === answer);
}

// Text is only ever added as text, never as markup.
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children.filter(Boolean));
  return made;
}

function button(className, text, key, act) {
  const made = element("button", className, text, key && element("kbd", "", key));
  made.onmousedown = (event) => event.preventDefault(); // so that it never takes the focus, and Enter with it
  made.onclick = act;
  return made;
}
