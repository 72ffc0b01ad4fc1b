// The code editor. Its text belongs to a program, and undo goes back across a change of program.
import {
  autocompletion,
  closeBrackets,
  closeBracketsKeymap,
  ifNotIn,
} from '@codemirror/autocomplete';
import {
  defaultKeymap,
  history,
  historyKeymap,
  invertedEffects,
  isolateHistory,
} from '@codemirror/commands';
import { javascript, javascriptLanguage } from '@codemirror/lang-javascript';
import {
  bracketMatching,
  HighlightStyle,
  indentOnInput,
  syntaxHighlighting,
} from '@codemirror/language';
import { StateEffect, StateField, Transaction } from '@codemirror/state';
import { Decoration, EditorView, keymap, lineNumbers } from '@codemirror/view';
import { tags } from '@lezer/highlight';

const COLOURS = HighlightStyle.define([
  { tag: tags.comment, class: 'comment' },
  { tag: [tags.literal, tags.null], class: 'literal' },
  { tag: tags.keyword, class: 'keyword' },
  { tag: [tags.function(tags.variableName), tags.function(tags.propertyName)], class: 'call' },
]);

const PROSE = ['LineComment', 'BlockComment', 'String'];

const setProgram = StateEffect.define();
const setFaultyLine = StateEffect.define();
const effectIn = ({ effects }, type) => effects.findLast((effect) => effect.is(type));

const programField = StateField.define({
  create: () => undefined,
  update: (program, transaction) => effectIn(transaction, setProgram)?.value ?? program,
});
const undoableProgram = invertedEffects.of((transaction) =>
  effectIn(transaction, setProgram)
    ? [setProgram.of(transaction.startState.field(programField))]
    : [],
);

const faultyLineField = StateField.define({
  create: () => Decoration.none,
  update(marks, transaction) {
    const effect = effectIn(transaction, setFaultyLine);
    if (!effect) return marks.map(transaction.changes);
    const { newDoc } = transaction;
    if (!(effect.value <= newDoc.lines)) return Decoration.none;
    return Decoration.set(
      Decoration.line({ class: 'faulty' }).range(newDoc.line(effect.value).from),
    );
  },
  provide: (field) => EditorView.decorations.from(field),
});

export class Editor {
  #view;

  /** `onEdit` is for the visitor's changes, and `onOpen` for a change of program, by undo too. */
  constructor(parent, { complete, onEdit, onOpen, onRun }) {
    const runKey = { key: 'Ctrl-Enter', run: () => (onRun(), true) };
    const onUpdate = ({ docChanged, state, startState }) => {
      if (state.field(programField) !== startState.field(programField)) onOpen();
      else if (docChanged) onEdit();
    };
    const extensions = [
      keymap.of([
        runKey,
        { ...runKey, key: 'Cmd-Enter' },
        ...closeBracketsKeymap,
        ...defaultKeymap,
        ...historyKeymap,
      ]),
      [history(), programField, undoableProgram, faultyLineField],
      [
        javascript(),
        syntaxHighlighting(COLOURS),
        bracketMatching(),
        closeBrackets(),
        indentOnInput(),
      ],
      [
        autocompletion({ icons: false }),
        javascriptLanguage.data.of({ autocomplete: ifNotIn(PROSE, complete) }),
      ],
      [lineNumbers(), EditorView.lineWrapping],
      EditorView.contentAttributes.of({ 'aria-label': 'Code', 'aria-describedby': 'code-error' }),
      EditorView.updateListener.of(onUpdate),
    ];
    this.#view = new EditorView({ parent, extensions });
  }

  get text() {
    return this.#view.state.doc.toString();
  }

  get program() {
    return this.#view.state.field(programField);
  }

  open(program) {
    this.#view.dispatch({
      changes: { from: 0, to: this.#view.state.doc.length, insert: program.text },
      effects: [setProgram.of(program), setFaultyLine.of(undefined)],
      annotations: [isolateHistory.of('full'), Transaction.addToHistory.of(Boolean(this.program))],
    });
  }

  /** Marks one line, counted from 1, or none. */
  markLine(number) {
    this.#view.dispatch({ effects: setFaultyLine.of(number) });
  }
}
