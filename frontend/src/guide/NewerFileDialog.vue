<script setup lang="ts">
// Points a match at other files and runs it again. If one lacks a column that the match uses, it asks which that is.
import { reactive, ref } from 'vue'

import { api, call, type Schemas } from '@/api/client'
import { type FileSource, fileSource } from '@/files/source'
import { common } from '@/i18n/common'
import { t as runs } from '@/runs/messages'
import AppButton from '@/ui/AppButton.vue'
import AppDialog from '@/ui/AppDialog.vue'
import AppNotice from '@/ui/AppNotice.vue'
import ErrorState from '@/ui/ErrorState.vue'
import FormField from '@/ui/FormField.vue'
import { useAction } from '@/ui/toasts'
import { qualified, type Recipe, refreshOverview } from '@/workspace/overview'

import FileCard from './FileCard.vue'
import { t } from './messages'

const props = defineProps<{ recipe: Recipe; sources: Schemas['MatchSource'][] }>()
const emit = defineEmits<{ close: [] }>()

interface Input {
  dataset: string
  present: FileSource
  newer?: FileSource
  readable: boolean
}

const inputs = reactive(
  props.sources.flatMap(({ dataset, file, has_changed }): Input[] => {
    const present = file && fileSource(file)
    return present ? [{ dataset, present, newer: has_changed ? present : undefined, readable: false }] : []
  }),
)
const missing = ref<(Schemas['MissingColumn'] & { chosen?: string })[]>([])

function replace(input: Input, newer?: FileSource): void {
  input.newer = newer
  missing.value = missing.value.filter(({ dataset }) => dataset !== input.dataset)
}

/** The newer file is read like the present one, until the user corrects that. */
function choose(input: Input, upload = input.present.upload): void {
  replace(input, { ...input.present, upload })
}

function asSent({ dataset, newer, readable }: Input): Schemas['NewerFile'][] {
  if (!newer) return []
  if (!readable) throw new Error(t.unreadable(newer.upload))
  const answers = missing.value.filter((column) => column.dataset === dataset && column.chosen)
  const renamed = Object.fromEntries(answers.map(({ column, chosen = '' }) => [column, chosen]))
  return [{ dataset, file: { ...newer, rename: { ...newer.rename, ...renamed } } }]
}

const { run, busy, error } = useAction(async () => {
  const params = { path: { recipe: qualified(props.recipe) } }
  const outcome = await call(api.POST('/matches/{recipe}/files', { params, body: inputs.flatMap(asSent) }))
  if (!outcome.run) {
    const answered = missing.value.filter(({ chosen }) => chosen)
    const isAsked = ({ dataset, column }: Schemas['MissingColumn']): boolean =>
      outcome.missing.some((other) => other.dataset === dataset && other.column === column)
    missing.value = [...answered.filter((column) => !isAsked(column)), ...outcome.missing]
    return
  }
  await refreshOverview()
  emit('close')
})
</script>

<template>
  <AppDialog :title="t.newer" wide @close="emit('close')" @submit="run">
    <p class="muted">{{ t.newerText }}</p>
    <div class="inputs">
      <FileCard
        v-for="input in inputs"
        :key="input.dataset"
        :model-value="input.newer"
        :title="input.present.upload"
        :prompt="t.replace"
        :project="recipe.project"
        single
        @update:model-value="replace(input, $event)"
        @uploaded="choose(input, $event[0]?.name)"
        @picked="choose(input, $event)"
        @readable="input.readable = $event"
      />
    </div>
    <template v-for="column in missing" :key="`${column.dataset} ${column.column}`">
      <FormField v-if="column.choices.length" :label="t.whichColumn(column.column)" :hint="t.whichColumnHint">
        <select v-model="column.chosen" required @vue:mounted="({ el }: { el: HTMLElement }) => el.focus()">
          <option v-for="choice in column.choices" :key="choice">{{ choice }}</option>
        </select>
      </FormField>
      <AppNotice v-else tone="warning">{{ t.lostColumn(column.column) }}</AppNotice>
    </template>
    <ErrorState v-if="error" :error />
    <template #actions>
      <AppButton @click="emit('close')">{{ common.cancel }}</AppButton>
      <AppButton submit variant="primary" :busy>{{ runs.runAgain }}</AppButton>
    </template>
  </AppDialog>
</template>

<style scoped>
.inputs {
  --zone-height: 160px;
  display: grid;
  grid-template-columns: repeat(auto-fit, minmax(min(300px, 100%), 1fr));
  gap: var(--space-4);
}
</style>
