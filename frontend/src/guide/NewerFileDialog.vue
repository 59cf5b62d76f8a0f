<script setup lang="ts">
// Points one of a match's inputs at another file, keeping the rest of its YAML, and runs it again.
import { computed, reactive } from 'vue'
import { parseDocument } from 'yaml'

import DropZone from '@/files/DropZone.vue'
import type { Upload } from '@/files/uploads'
import { t as runs } from '@/runs/messages'
import { startRun } from '@/runs/runs'
import FormDialog from '@/ui/FormDialog.vue'
import { readFile, saveFile } from '@/workspace/changes'
import { type Dataset, findDataset, ownName, type Recipe, writerOf } from '@/workspace/overview'

import { t } from './messages'

const props = defineProps<{ recipe: Recipe }>()

const inputs = computed(() =>
  [...new Set(props.recipe.reads.flatMap((name) => writerOf(name)?.reads ?? name))]
    .flatMap((name) => findDataset(name) ?? [])
    .filter(
      ({ name, project, connector }) => project === props.recipe.project && connector === 'upload' && !writerOf(name),
    ),
)

const replacements = reactive(new Map<string, Upload | undefined>())

async function replace(dataset: Dataset, newer: Upload): Promise<void> {
  const { project, file } = dataset
  const { yaml, version } = await readFile({ project, file })
  const document = parseDocument(yaml)
  document.setIn(['datasets', ownName(dataset), 'table'], newer.name)
  await saveFile({ project, file }, document.toString({ lineWidth: 120, flowCollectionPadding: false }), version)
}

async function runAgain(): Promise<void> {
  for (const input of inputs.value) {
    const newer = replacements.get(input.name)
    if (newer) await replace(input, newer)
  }
  await startRun(props.recipe.name)
}
</script>

<template>
  <FormDialog :title="t.newer" :action="runs.runAgain" :save="runAgain">
    <p class="muted">{{ t.newerText }}</p>
    <div v-for="input in inputs" :key="input.name" class="stack tight">
      <strong role="status">{{ replacements.get(input.name)?.name ?? input.table }}</strong>
      <DropZone
        single
        :project="recipe.project"
        :title="t.replace"
        @uploaded="replacements.set(input.name, $event[0])"
      />
    </div>
  </FormDialog>
</template>
