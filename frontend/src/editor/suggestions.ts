import {
  acceptCompletion,
  autocompletion,
  completionKeymap,
  type CompletionSource,
  selectedCompletion,
} from '@codemirror/autocomplete'
import { type Extension, Prec } from '@codemirror/state'
import { EditorView, keymap } from '@codemirror/view'

/** The list of suggestions, and its keys. Tab takes any suggestion. */
export function suggestions(source: CompletionSource): Extension {
  let isChoosing = false

  /** After a value, Enter ends the line: `orders.csv` may be meant, though only `orders.big.csv` exists. */
  function acceptOnEnter(view: EditorView): boolean {
    return (isChoosing || selectedCompletion(view.state)?.type === 'property') && acceptCompletion(view)
  }

  // Each of the other keys opens the list, closes it or moves in it.
  const others = completionKeymap.filter(({ key }) => key !== 'Enter')
  return [
    autocompletion({ override: [source], icons: false, defaultKeymap: false }),
    Prec.highest(
      keymap.of([
        { key: 'Enter', run: acceptOnEnter },
        { key: 'Tab', run: acceptCompletion },
        ...others.map((binding) => ({
          ...binding,
          run: (view: EditorView) => (isChoosing = binding.run?.(view) ?? false),
        })),
      ]),
    ),
    EditorView.updateListener.of(({ docChanged }) => docChanged && (isChoosing = false)),
  ]
}
