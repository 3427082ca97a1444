/** A Python editor that can mark lines and one fault. It knows nothing of the app. */

import * as cm from "./vendor/codemirror.js";

const setMarks = cm.StateEffect.define();
const MARKED = cm.Decoration.line({ class: "marked-line" });

const marks = cm.StateField.define({
  create: () => cm.Decoration.none,
  update(old, { effects, changes, state }) {
    const lines = effects.find((effect) => effect.is(setMarks))?.value;
    if (!lines) return old.map(changes);
    const present = lines.filter((line) => line <= state.doc.lines);
    return cm.Decoration.set(
      present.map((line) => MARKED.range(state.doc.line(line).from)),
      true,
    );
  },
  provide: (field) => cm.EditorView.decorations.from(field),
});

function key(name, action) {
  const run = () => {
    action();
    return true;
  };
  return { key: name, run };
}

export class Editor {
  /**
   * @param {HTMLElement} parent
   * @param {{onEdit: () => void, onLines: (first: number, last: number) => void,
   *   onRun: () => void, onLeave: () => void}} handlers They report only what the user does.
   */
  constructor(parent, { onEdit, onLines, onRun, onLeave }) {
    this.lock = new cm.Compartment();
    // Someone who only tabs through the page must not indent the program on the way.
    let isEditing = false;
    const whileEditing = (command) => (view) => isEditing && command(view);
    const { run, shift } = cm.indentWithTab;
    const tab = { key: "Tab", run: whileEditing(run), shift: whileEditing(shift) };
    parent.addEventListener("pointerdown", () => (isEditing = true));
    parent.addEventListener("keydown", ({ key }) => (isEditing ||= !["Tab", "Shift"].includes(key)));
    parent.addEventListener("focusout", () => (isEditing = false));
    this.view = new cm.EditorView({
      parent,
      extensions: [
        cm.lineNumbers(),
        cm.history(),
        cm.bracketMatching(),
        cm.indentOnInput(),
        cm.indentUnit.of("    "),
        cm.pythonLanguage,
        cm.syntaxHighlighting(cm.classHighlighter),
        cm.keymap.of([key("Mod-Enter", onRun), key("Ctrl-Enter", onRun), key("Escape", onLeave)]),
        cm.keymap.of([...cm.defaultKeymap, ...cm.historyKeymap, tab]),
        cm.EditorView.lineWrapping,
        cm.EditorView.contentAttributes.of({ "aria-label": "Program. Escape leaves the editor." }),
        this.lock.of([]),
        marks,
        cm.EditorView.updateListener.of(({ docChanged, selectionSet, state }) => {
          const { from, to } = state.selection.main;
          if (this.isLoading) return;
          isEditing ||= docChanged;
          if (docChanged) onEdit();
          else if (selectionSet) onLines(state.doc.lineAt(from).number, state.doc.lineAt(to).number);
        }),
      ],
    });
  }

  get text() {
    return this.view.state.doc.toString();
  }

  /** The cursor's line, counted from 1. */
  get line() {
    return this.view.state.doc.lineAt(this.view.state.selection.main.head).number;
  }

  /** @param {string} text Replaces what is there, in one change that can be undone. */
  load(text) {
    this.isLoading = true;
    this.view.dispatch({ changes: { from: 0, to: this.view.state.doc.length, insert: text } });
    this.isLoading = false;
  }

  focus() {
    this.view.focus();
  }

  /** @param {boolean} isLocked */
  setLocked(isLocked) {
    const locks = [cm.EditorState.readOnly.of(true), cm.EditorView.editable.of(false)];
    this.view.dispatch({ effects: this.lock.reconfigure(isLocked ? locks : []) });
  }

  /** @param {number[]} lines Counted from 1. */
  mark(lines) {
    const { doc } = this.view.state;
    const effects = [setMarks.of(lines)];
    if (lines[0] <= doc.lines && !this.view.hasFocus)
      effects.push(cm.EditorView.scrollIntoView(doc.line(lines[0]).from));
    this.view.dispatch({ effects });
  }

  /** @param {{reason: string, line: number?, column: number?, end_column: number?} | undefined} fault */
  showFault(fault) {
    const diagnostics = [];
    if (fault?.line) {
      const { doc } = this.view.state;
      const line = doc.line(Math.min(fault.line, doc.lines));
      // The compiler counts characters, and the editor UTF-16 units.
      const at = (column) => line.from + [...line.text].slice(0, column - 1).join("").length;
      const from = at(fault.column);
      const to = fault.end_column > fault.column ? at(fault.end_column) : line.to;
      diagnostics.push({ from, to, severity: "error", message: fault.reason });
    }
    this.view.dispatch(cm.setDiagnostics(this.view.state, diagnostics));
  }
}
