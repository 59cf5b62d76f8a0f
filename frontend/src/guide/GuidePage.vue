<script setup lang="ts">
import { ArrowLeftRight, Play } from 'lucide-vue-next'
import { computed, reactive, ref, shallowRef, toRaw, useTemplateRef, watch, watchEffect } from 'vue'
import { useRoute, useRouter } from 'vue-router'

import { api, call } from '@/api/client'
import { useResource } from '@/api/resource'
import { type FileSource, nameAfter } from '@/files/source'
import { moveUpload, type Upload } from '@/files/uploads'
import { startRun } from '@/runs/runs'
import AppButton from '@/ui/AppButton.vue'
import AppPage from '@/ui/AppPage.vue'
import AsyncContent from '@/ui/AsyncContent.vue'
import ErrorState from '@/ui/ErrorState.vue'
import FormField from '@/ui/FormField.vue'
import NameInput from '@/ui/NameInput.vue'
import { toast, toastError, useAction } from '@/ui/toasts'
import { createFile } from '@/workspace/changes'
import { links } from '@/workspace/links'
import {
  findProject,
  isLendable,
  isTaken,
  onlyProject,
  overview,
  projectOfUpload,
  resultsFolder,
} from '@/workspace/overview'
import ProjectChoice from '@/workspace/ProjectChoice.vue'

import CleaningStage from './CleaningStage.vue'
import FieldTable, { type Field } from './FieldTable.vue'
import FileCard from './FileCard.vue'
import { keepChoices, keptChoices } from './kept'
import { t } from './messages'
import { type Choices, type Rule, type Side, writeRecipe } from './recipe'
import { type Slot, useSlot } from './slot'
import StageList from './StageList.vue'

const [FILES, CLEANING, COLUMNS] = [0, 1, 2]

const route = useRoute()
const { query } = route
const router = useRouter()
const top = useTemplateRef('top')

const id = query.draft?.toString() ?? Date.now().toString(36)
const kept = keptChoices(id)
// A file may have been deleted or moved since.
const keptSlots = kept?.slots.map((slot) => (projectOfUpload(slot.source?.upload ?? '') ? slot : undefined))
const isWhole = kept?.slots.every((slot, side) => !slot.source || keptSlots?.[side]) ?? false

/** In the address, so that the browser's Back goes to the stage before. */
const stage = ref(isWhole ? stageInAddress() : FILES)
function stageInAddress(): number {
  return [CLEANING, COLUMNS].find((stage) => String(stage) === route.query.stage) ?? FILES
}
function goTo(stage: number): Promise<unknown> {
  return router.push({ query: { draft: id, stage } })
}
void router.replace({ query: { draft: id, stage: stage.value } })
watch(stageInAddress, (asked) => (stage.value = left.source ? asked : FILES))

const project = ref(kept?.project ?? query.project?.toString() ?? onlyProject())
const isPastFiles = (): boolean => stage.value > FILES
const slots = [useSlot(isPastFiles, keptSlots?.[0]), useSlot(isPastFiles, keptSlots?.[1])] as const
const [left, right] = slots
const slotAt = (side: number): Slot => (side === 0 ? left : right)
const filled = computed(() => slots.filter(({ source }) => source))
const readable = reactive([false, false])
const dropped = new Set(kept?.dropped)

/** Of two files that come together, the larger is taken as the reference. */
function place(files: Upload[], side = 0): void {
  files.forEach(({ name }) => dropped.add(name))
  const [first, second] = files.toSorted((a, b) => a.bytes - b.bytes).map(({ name }) => ({ upload: name }))
  if (second) [left.source, right.source] = [first, second]
  else slotAt(side).source = first
  if (files.length > 2) toast(t.tooMany, 'warning')
}
if (query.file) place(overview.value.uploads.filter(({ name }) => [query.file].flat().includes(name)))

// The first file says which project the match is for.
watch(
  () => filled.value.map(({ source }) => projectOfUpload(source?.upload ?? '')),
  (owners) => (project.value ??= owners.find((owner) => owner && findProject(owner))),
  { immediate: true },
)

function swap(): void {
  ;[left.source, right.source] = [right.source, left.source]
}

const paired = shallowRef<{ left: FileSource; right?: FileSource }>()
const pairing = useResource(
  async (signal) => paired.value && call(api.POST('/pairing', { body: paired.value, signal })),
)
const fields = ref<Field[]>((isWhole && kept?.fields) || [])
const name = ref(kept?.name ?? '')
const matches = ref<Choices['matches']>(kept?.matches ?? 'best')

watchEffect(() =>
  keepChoices(id, {
    project: project.value,
    slots: slots.map(({ source, cleanings }) => ({ source, cleanings })),
    dropped: [...dropped],
    fields: fields.value,
    name: name.value,
    matches: matches.value,
  }),
)

watch([() => left.source, () => right.source], () => {
  paired.value = undefined
  pairing.data = undefined
  fields.value = []
  name.value = ''
})
watch(
  () => pairing.data,
  (found) => {
    if (found && !fields.value.length) fields.value = found.fields.map((field) => ({ ...field, used: true }))
  },
)
watch(stage, () => top.value?.focus())
watch(
  stage,
  () => {
    if (stage.value !== COLUMNS || !left.source) return
    paired.value ??= { left: left.source, right: right.source }
    if (!name.value || isTaken(project.value ?? '', name.value)) proposeName()
  },
  { immediate: true },
)
watch(project, () => isTaken(project.value ?? '', name.value) && proposeName())

function proposeName(): void {
  const taken = (name: string): boolean => isTaken(project.value ?? '', name)
  name.value = nameAfter(left.source?.upload ?? '', taken, right.source ? '_match' : '_duplicates')
}

/** The files of a match belong to its project, even if that was chosen after they were dropped. */
async function bringFiles(project: string): Promise<void> {
  for (const { source } of filled.value) {
    const owner = source && projectOfUpload(source.upload)
    if (!source || owner === project || (isLendable(owner) && !dropped.has(source.upload))) continue
    const before = source.upload
    const after = await moveUpload(before, project)
    // In place, since it is the same file: a new source would be profiled again, and lose the chosen rules.
    for (const slot of slots) if (slot.source?.upload === before) toRaw(slot.source).upload = after
  }
}

const ready = computed(() => {
  if (stage.value === FILES) return left.source && slots.every(({ source }, side) => !source || readable[side])
  const isProfiled = filled.value.every(({ profile }) => profile.data)
  return isProfiled && (stage.value === CLEANING || fields.value.some(({ used }) => used))
})

function sideOf({ source, profile, cleanings }: Slot): Side | undefined {
  const rules = cleanings
    .filter(({ accepted }) => accepted)
    .map(({ edited, proposal }) => edited ?? (proposal.rule as Rule))
  return source && { source, rules, columns: profile.data?.columns.map((column) => column.name) ?? [] }
}

const {
  run: advance,
  busy,
  error,
} = useAction(async () => {
  const ours = sideOf(left)
  if (stage.value < COLUMNS || !ours) return goTo(stage.value + 1)
  if (!project.value) return
  await bringFiles(project.value)
  const yaml = writeRecipe({
    name: name.value,
    folder: resultsFolder(project.value),
    left: ours,
    right: sideOf(right),
    fields: fields.value.filter(({ used }) => used),

    matches: matches.value,
  })
  await createFile(project.value, name.value, yaml)
  // The recipe exists from here on, and its own page can start it again.
  const recipe = `${project.value}/${name.value}`
  await startRun(recipe).catch(toastError)
  await router.push(links.match(recipe))
})
</script>

<template>
  <AppPage :title="t.title">
    <template #actions><StageList :current="stage" /></template>
    <p ref="top" class="muted intro" tabindex="-1">{{ t.intros[stage] }}</p>
    <div v-show="stage === FILES" class="files">
      <FileCard
        v-for="(slot, side) in slots"
        :key="side"
        v-model="slot.source"
        :title="t.sides[side] ?? ''"
        :text="t.sideTexts[side]"
        :prompt="t.drop[side]"
        :project
        @uploaded="place($event, side)"
        @picked="slot.source = { upload: $event }"
        @readable="readable[side] = $event"
      />
    </div>
    <CleaningStage
      v-if="stage === CLEANING"
      :slots="filled"
      @corrected="(side, source) => (slotAt(side).source = source)"
    />
    <form id="choices" :class="['stack', { 'visually-hidden': stage !== COLUMNS }]" @submit.prevent="advance">
      <AsyncContent v-if="stage === COLUMNS" :resource="pairing">
        <FieldTable v-model="fields" :slots="filled" />
        <div class="card cards">
          <NameInput v-model="name" />
          <ProjectChoice v-model="project" />
          <FormField v-if="right.source" :label="t.matches">
            <select v-model="matches">
              <option v-for="(label, value) in t.matchChoices" :key="value" :value>{{ label }}</option>
            </select>
          </FormField>
        </div>
      </AsyncContent>
    </form>
    <ErrorState v-if="error" :error />
    <footer class="row">
      <AppButton v-if="stage > FILES" @click="goTo(stage - 1)">{{ t.back }}</AppButton>
      <AppButton
        submit
        form="choices"
        variant="primary"
        :icon="stage === COLUMNS ? Play : undefined"
        :disabled="!ready"
        :busy
      >
        {{ stage < COLUMNS ? t.next : right.source ? t.match : t.dedupe }}
      </AppButton>
      <AppButton v-if="stage === FILES && right.source" variant="ghost" :icon="ArrowLeftRight" @click="swap">
        {{ t.swap }}
      </AppButton>
    </footer>
  </AppPage>
</template>

<style scoped>
.intro {
  margin-top: -20px;
  outline: none;
  scroll-margin-top: 120px;
}

.files {
  display: grid;
  grid-template-columns: repeat(auto-fit, minmax(min(340px, 100%), 1fr));
  gap: var(--space-4);
}

footer {
  position: sticky;
  bottom: 0;
  z-index: 3;
  margin-block: -12px -32px;
  padding-block: var(--space-3);
  background: var(--page);
}
</style>
