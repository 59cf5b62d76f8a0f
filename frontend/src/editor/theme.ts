import { HighlightStyle, syntaxHighlighting } from '@codemirror/language'
import { EditorView } from '@codemirror/view'
import { tags } from '@lezer/highlight'

/** The workbench's tokens, so that the editor follows light and dark with it. */
export const theme = [
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: tags.definition(tags.propertyName), color: 'var(--accent)' },
      { tag: tags.string, color: 'var(--good)' },
      { tag: [tags.typeName, tags.labelName], color: 'var(--warning)' },
      { tag: [tags.comment, tags.punctuation], color: 'var(--muted)' },
    ]),
  ),
  EditorView.theme({
    '&': { height: '100%', fontSize: '13px' },
    '&.cm-focused': { outline: 'none' },
    '.cm-scroller': { fontFamily: 'var(--mono)', lineHeight: '1.6', scrollbarWidth: 'thin' },
    '.cm-content': { padding: '8px 0', caretColor: 'var(--text)' },
    '.cm-gutters': { border: 'none', background: 'var(--surface)', color: 'var(--muted)' },
    '.cm-lineNumbers .cm-gutterElement': { minWidth: '40px', paddingRight: '8px' },
    '.cm-activeLine': { background: 'color-mix(in srgb, var(--text) 4%, transparent)' },
    '.cm-placeholder': { color: 'var(--muted)' },
    '.cm-searchMatch': { background: 'var(--warning-soft)' },
    '.cm-panels': { borderColor: 'var(--border)', background: 'var(--sunken)', color: 'inherit' },
    '.cm-button, .cm-textfield': {
      borderColor: 'var(--border-strong)',
      background: 'var(--surface)',
      color: 'inherit',
    },
    '.cm-tooltip': {
      border: '1px solid var(--border)',
      borderRadius: 'var(--radius)',
      background: 'var(--surface)',
      boxShadow: 'var(--shadow-raised)',
    },
    '.cm-tooltip.cm-tooltip-autocomplete > ul': {
      padding: '4px',
      fontFamily: 'var(--mono)',
      maxHeight: '16em',
      maxWidth: '340px',
    },
    '.cm-tooltip.cm-tooltip-autocomplete > ul > li': { padding: '4px 8px', borderRadius: '4px' },
    '.cm-tooltip-autocomplete ul li[aria-selected]': { background: 'var(--accent-soft)', color: 'var(--accent)' },
    '.cm-completionDetail': { color: 'var(--muted)', fontStyle: 'normal' },
    '.cm-tooltip.cm-completionInfo': { margin: '0 4px', padding: '8px 12px', whiteSpace: 'pre-wrap' },
    '.cm-completionInfo a': { color: 'var(--accent)' },
    '.cm-diagnostic': { maxWidth: '480px', padding: '6px 10px' },
  }),
]
