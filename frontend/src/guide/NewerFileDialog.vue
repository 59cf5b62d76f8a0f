<script setup lang="ts">
// Points one of a match's inputs at another file, keeping the rest of its YAML, and runs it again.
import { computed, reactive } from 'vue'
import { parseDocument } from 'yaml'

import { hasStatus } from '@/api/client'
import type { FileSource } from '@/files/source'
import { t as runs } from '@/runs/messages'
import { startRun } from '@/runs/runs'
import FormDialog from '@/ui/FormDialog.vue'
import { readFile, saveFile } from '@/workspace/changes'
import { type Dataset, findDataset, ownName, type Recipe, writerOf } from '@/workspace/overview'

import FileCard from './FileCard.vue'
import { t } from './messages'

const props = defineProps<{ recipe: Recipe }>()

const inputs = computed(() =>
  [...new Set(props.recipe.reads.flatMap((name) => writerOf(name)?.reads ?? name))]
    .flatMap((name) => findDataset(name) ?? [])
    .filter(
      ({ name, project, connector }) => project === props.recipe.project && connector === 'upload' && !writerOf(name),
    ),
)

const READING = ['encoding', 'sep', 'sheet', 'header', 'rename_duplicates'] as const

const replacements = reactive(new Map<string, FileSource | undefined>())
const readable = reactive(new Map<string, boolean>())

/** The newer file is read like the present one, until the user corrects that. */
async function choose(dataset: Dataset, upload = dataset.table): Promise<void> {
  const document = parseDocument((await readFile(dataset)).yaml)
  const options = READING.map((key) => [key, document.getIn(['datasets', ownName(dataset), key])])
  // `header` also has spellings that only YAML takes.
  const known = options.filter(([key, value]) => key !== 'header' || typeof value !== 'string')
  replacements.set(dataset.name, { ...Object.fromEntries(known), upload })
}

/** Answers the way to take the change back. */
async function replace(dataset: Dataset, newer: FileSource): Promise<() => Promise<unknown>> {
  const { yaml, version } = await readFile(dataset)
  const document = parseDocument(yaml)
  const at = (key: string): string[] => ['datasets', ownName(dataset), key]
  document.setIn(at('table'), newer.upload)
  for (const key of READING.filter((key) => key in newer)) {
    if (newer[key] === undefined) document.deleteIn(at(key))
    else document.setIn(at(key), newer[key])
  }
  const saved = await saveFile(dataset, document.toString({ lineWidth: 120, flowCollectionPadding: false }), version)
  return () => saveFile(dataset, yaml, saved)
}

/** If the run is refused, the match keeps the files that it had. */
async function runAgain(): Promise<void> {
  const undoings = []
  try {
    for (const input of inputs.value) {
      const newer = replacements.get(input.name)
      if (newer && !readable.get(input.name)) throw new Error(t.unreadable(newer.upload))
      if (newer) undoings.unshift(await replace(input, newer))
    }
    await startRun(props.recipe.name)
  } catch (error) {
    // With no answer, the run may have started.
    if (!hasStatus(error, 0)) for (const undo of undoings) await undo()
    throw error
  }
}
</script>

<template>
  <FormDialog :title="t.newer" :action="runs.runAgain" :save="runAgain" wide>
    <p class="muted">{{ t.newerText }}</p>
    <div class="inputs">
      <FileCard
        v-for="input in inputs"
        :key="input.name"
        :model-value="replacements.get(input.name)"
        :title="input.table"
        :prompt="t.replace"
        :project="recipe.project"
        single
        @update:model-value="replacements.set(input.name, $event)"
        @uploaded="choose(input, $event[0]?.name)"
        @picked="choose(input, $event)"
        @readable="readable.set(input.name, $event)"
      />
    </div>
  </FormDialog>
</template>

<style scoped>
.inputs {
  --zone-height: 160px;
  display: grid;
  grid-template-columns: repeat(auto-fit, minmax(min(300px, 100%), 1fr));
  gap: var(--space-4);
}
</style>
