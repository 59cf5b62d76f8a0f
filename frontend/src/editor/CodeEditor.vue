<script setup lang="ts">
import { acceptCompletion, autocompletion, type CompletionSource } from '@codemirror/autocomplete'
import { defaultKeymap, history, historyKeymap, indentWithTab } from '@codemirror/commands'
import { yaml } from '@codemirror/lang-yaml'
import { bracketMatching, indentOnInput } from '@codemirror/language'
import { setDiagnostics } from '@codemirror/lint'
import { searchKeymap } from '@codemirror/search'
import { EditorState } from '@codemirror/state'
import { EditorView, highlightActiveLine, keymap, lineNumbers, placeholder } from '@codemirror/view'
import { onBeforeUnmount, onMounted, useTemplateRef, watch } from 'vue'

import type { Diagnostic } from '@/api/client'

import { t } from './messages'
import { theme } from './theme'

const props = defineProps<{
  /** With the text that their places refer to. */
  checked?: { yaml: string; diagnostics: Diagnostic[] }
  complete: CompletionSource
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
      autocompletion({ override: [(context) => props.complete(context)], icons: false }),
      keymap.of([
        { key: 'Tab', run: acceptCompletion },
        indentWithTab,
        ...defaultKeymap,
        ...historyKeymap,
        ...searchKeymap,
      ]),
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

watch(text, (insert) => {
  if (insert !== view.state.doc.toString()) view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert } })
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
