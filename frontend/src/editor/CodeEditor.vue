<script setup lang="ts">
import type { CompletionSource } from '@codemirror/autocomplete'
import { defaultKeymap, history, historyKeymap, indentWithTab } from '@codemirror/commands'
import { yaml } from '@codemirror/lang-yaml'
import { bracketMatching, indentOnInput } from '@codemirror/language'
import { setDiagnostics } from '@codemirror/lint'
import { diff } from '@codemirror/merge'
import { searchKeymap } from '@codemirror/search'
import { EditorState, Transaction } from '@codemirror/state'
import { EditorView, highlightActiveLine, keymap, lineNumbers, placeholder } from '@codemirror/view'
import { onBeforeUnmount, onMounted, useTemplateRef, watch } from 'vue'

import type { Diagnostic } from '@/api/client'

import { t } from './messages'
import { suggestions } from './suggestions'
import { theme } from './theme'

const props = defineProps<{
  /** With the text that their places refer to. */
  checked?: { yaml: string; diagnostics: Diagnostic[] }
  complete: CompletionSource
  /** The saved text that the edits began from. */
  base: string
}>()
const text = defineModel<string>({ required: true })
const emit = defineEmits<{ line: [line: number] }>()

const host = useTemplateRef('host')
let view: EditorView

/** Left to itself, Chromium types over several lines by adding inline styles, which our policy forbids. */
function typeOver({ inputType, data }: InputEvent): boolean {
  if (inputType !== 'insertText' || !data || view.state.selection.main.empty) return false
  view.dispatch(view.state.replaceSelection(data), { userEvent: 'input.type', scrollIntoView: true })
  return true
}

onMounted(() => {
  // In a shadow root CodeMirror adopts its styles; in the page it would add a <style>, which our policy forbids.
  const root = host.value?.attachShadow({ mode: 'open' })
  view = new EditorView({
    root,
    parent: root,
    doc: text.value,
    extensions: [
      theme,
      yaml(),
      lineNumbers(),
      highlightActiveLine(),
      history(),
      indentOnInput(),
      bracketMatching(),
      placeholder(t.placeholder),
      suggestions((context) => props.complete(context)),
      keymap.of([indentWithTab, ...defaultKeymap, ...historyKeymap, ...searchKeymap]),
      EditorView.domEventHandlers({ beforeinput: typeOver }),
      EditorState.phrases.of(t.phrases),
      EditorView.contentAttributes.of({ 'aria-label': t.editor, tabindex: '0' }),
      EditorView.updateListener.of(({ state, docChanged, selectionSet }) => {
        if (docChanged) text.value = state.doc.toString()
        if (selectionSet) emit('line', state.doc.lineAt(state.selection.main.head).number)
      }),
    ],
  })
})
onBeforeUnmount(() => view.destroy())

/** Changes only what differs, so that the cursor stays by its text. */
function become(wanted: string, { undoable }: { undoable: boolean }): void {
  const differences = diff(view.state.doc.toString(), wanted, { scanLimit: 5000 })
  const changes = differences.map(({ fromA, toA, fromB, toB }) => ({
    from: fromA,
    to: toA,
    insert: wanted.slice(fromB, toB),
  }))
  if (changes.length) view.dispatch({ changes, annotations: Transaction.addToHistory.of(undoable) })
}

watch([text, () => props.base], ([wanted, base], [, earlierBase]) => {
  if (wanted === view.state.doc.toString()) return
  // Undo brings back edits that were dropped, and never takes back what someone else saved.
  const isTheirs = wanted === base && base !== earlierBase
  become(isTheirs ? earlierBase : wanted, { undoable: true })
  if (isTheirs) become(wanted, { undoable: false })
})

watch(
  () => props.checked,
  (checked) => {
    if (checked?.yaml !== text.value) return
    const clamp = (offset: number): number => Math.min(offset, view.state.doc.length)
    const marks = checked.diagnostics.flatMap(({ severity, message, hint, place }) =>
      place
        ? { severity, from: clamp(place.from), to: clamp(place.to), message: hint ? `${message}\n${hint}` : message }
        : [],
    )
    view.dispatch(setDiagnostics(view.state, marks))
  },
)

function goTo(line: number): void {
  const anchor = view.state.doc.line(Math.min(line, view.state.doc.lines)).to
  view.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: 'center' }) })
  view.focus()
}

defineExpose({ goTo })
</script>

<template>
  <div ref="host" class="host" />
</template>

<style scoped>
.host {
  padding: 2px;
  border: 1px solid var(--border);
  border-radius: var(--radius);
  background: var(--surface);
}

.host:focus-within {
  border-color: var(--accent);
}
</style>
