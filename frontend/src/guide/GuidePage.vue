<script setup lang="ts">
import { ArrowLeftRight, Play, Plus } from 'lucide-vue-next'
import { computed, effectScope, ref, shallowReactive, shallowRef, toRaw, useTemplateRef, watch, watchEffect } from 'vue'
import { useRoute, useRouter } from 'vue-router'

import { api, call, type Schemas } from '@/api/client'
import { useResource } from '@/api/resource'
import { type FileSource, nameAfter } from '@/files/source'
import { moveUpload, type Upload } from '@/files/uploads'
import AppButton from '@/ui/AppButton.vue'
import AppPage from '@/ui/AppPage.vue'
import AsyncContent from '@/ui/AsyncContent.vue'
import ErrorState from '@/ui/ErrorState.vue'
import FormField from '@/ui/FormField.vue'
import NameInput from '@/ui/NameInput.vue'
import { useAction } from '@/ui/toasts'
import { links } from '@/workspace/links'
import {
  findProject,
  isLendable,
  isTaken,
  onlyProject,
  overview,
  projectOfUpload,
  refreshOverview,
} from '@/workspace/overview'
import ProjectChoice from '@/workspace/ProjectChoice.vue'

import CleaningStage from './CleaningStage.vue'
import FieldTable, { type Field } from './FieldTable.vue'
import FileCard from './FileCard.vue'
import { keepChoices, keptChoices, newDraft } from './kept'
import { t } from './messages'
import { rulesOf, type Slot, type SlotChoices, useSlot } from './slot'
import StageList from './StageList.vue'

const [FILES, CLEANING, COLUMNS] = [0, 1, 2]

const route = useRoute()
const { query } = route
const router = useRouter()
const top = useTemplateRef('top')

const id = query.draft?.toString() ?? newDraft()
const kept = keptChoices(id)
const recipe = kept?.recipe
// A file may have been deleted or moved since.
const keptSlots = kept?.slots.map((slot) => (projectOfUpload(slot.source?.upload ?? '') ? slot : undefined)) ?? []
const isWhole = kept?.slots.every((slot, side) => !slot.source || keptSlots[side]) ?? false

/** In the address, so that the browser's Back goes to the stage before. */
const stage = ref(isWhole ? stageInAddress() : FILES)
function stageInAddress(): number {
  return [CLEANING, COLUMNS].find((stage) => String(stage) === route.query.stage) ?? FILES
}
function goTo(stage: number): Promise<unknown> {
  return router.push({ query: { draft: id, stage } })
}
void router.replace({ query: { draft: id, stage: stage.value } })
watch(stageInAddress, (asked) => (stage.value = filled.value.length ? asked : FILES))

const project = ref(kept?.project ?? query.project?.toString() ?? onlyProject())
const slots = shallowReactive<Slot[]>([])
/** A slot that is added later must still end with the page. */
const scope = effectScope()
function slotAt(side: number, choices?: SlotChoices): Slot {
  return (slots[side] ??= scope.run(() => useSlot(() => stage.value > FILES, choices)) as Slot)
}
for (let side = 0; side < Math.max(2, keptSlots.length); side++) slotAt(side, keptSlots[side])
const filled = computed(() => slots.filter((slot): slot is Slot & { source: FileSource } => slot.source !== undefined))
const dropped = new Set(kept?.dropped)

/** Of two files that come together, the larger is taken as the reference. */
function place(files: Upload[], side = 0): void {
  const first = files.length > 1 && side < 2 ? 0 : side
  for (const [rank, { name }] of files.toSorted((a, b) => a.bytes - b.bytes).entries()) {
    dropped.add(name)
    slotAt(first + rank).source = { upload: name }
  }
}
if (query.file) place(overview.value.uploads.filter(({ name }) => [query.file].flat().includes(name)))

// The first file says which project the match is for.
watch(
  () => filled.value.map(({ source }) => projectOfUpload(source.upload)),
  (owners) => (project.value ??= owners.find((owner) => owner && findProject(owner))),
  { immediate: true },
)

function swap(): void {
  const [first, second] = filled.value
  if (first && second) [first.source, second.source] = [second.source, first.source]
}

const paired = shallowRef<Schemas['PairingRequest']>()
const pairing = useResource(
  async (signal) => paired.value && call(api.POST('/pairing', { body: paired.value, signal })),
)
const fields = ref<Field[]>((isWhole && kept?.fields) || [])
const name = ref(kept?.name ?? '')
const goalOfTwo = ref(kept?.goal ?? 'best')
const goal = computed(() => (filled.value.length === 2 ? goalOfTwo.value : 'duplicates'))

watchEffect(() =>
  keepChoices(id, {
    recipe,
    project: project.value,
    slots: slots.map(({ source, cleanings, rules, id, name }) => ({ source, cleanings, rules, id, name })),
    dropped: [...dropped],
    fields: fields.value,
    name: name.value,
    goal: goalOfTwo.value,
  }),
)

watch(
  () => filled.value.map(({ source }) => source),
  (now, before) => {
    if (now.length === before.length && now.every((source, side) => source === before[side])) return
    paired.value = undefined
    pairing.data = undefined
    fields.value = []
    if (!recipe) name.value = ''
  },
)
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
    const [left, ...others] = filled.value.map(({ source }) => source)
    if (stage.value !== COLUMNS || !left) return
    paired.value ??= others.length === 1 ? { left, right: others[0] } : { left, others }
    if (!name.value || taken(name.value)) proposeName()
  },
  { immediate: true },
)
watch(project, () => taken(name.value) && proposeName())

function taken(name: string): boolean {
  return !recipe && isTaken(project.value ?? '', name)
}

function proposeName(): void {
  name.value = nameAfter(
    filled.value[0]?.source.upload ?? '',
    taken,
    goal.value === 'duplicates' ? '_duplicates' : '_match',
  )
}

/** The files of a match belong to its project, even if that was chosen after they were dropped. */
async function bringFiles(project: string): Promise<void> {
  for (const { source } of filled.value) {
    const owner = projectOfUpload(source.upload)
    if (owner === project || (isLendable(owner) && !dropped.has(source.upload))) continue
    const before = source.upload
    const after = await moveUpload(before, project)
    // In place, since it is the same file: a new source would be profiled again, and lose the chosen rules.
    for (const slot of filled.value) if (slot.source.upload === before) toRaw(slot.source).upload = after
  }
}

const ready = computed(() => {
  if (stage.value === FILES) return filled.value.length > 0 && filled.value.every(({ readable }) => readable)
  const isProfiled = filled.value.every(({ profile }) => profile.data)
  return isProfiled && (stage.value === CLEANING || fields.value.some(({ used }) => used))
})

/** Among files whose duplicates are found, one column names the rows of all. */
const withIds = computed(() => filled.value.slice(0, goal.value === 'duplicates' ? 1 : 2))

function choices(): Schemas['MatchChoices'] {
  const files = filled.value.map((slot) => ({
    source: slot.source,
    rules: rulesOf(slot),
    id: slot.id,
    name: slot.name,
  }))
  const used = fields.value.filter(({ used }) => used).map((field) => ({ ...field, used: undefined }))
  return { files: files as Schemas['ChosenFile'][], goal: goal.value, fields: used }
}

const {
  run: advance,
  busy,
  error,
} = useAction(async () => {
  if (stage.value < COLUMNS) return goTo(stage.value + 1)
  if (!project.value) return
  await bringFiles(project.value)
  const saved = await call(
    recipe
      ? api.PUT('/matches/{recipe}/choices', { params: { path: { recipe } }, body: choices() })
      : api.POST('/matches', { body: { project: project.value, name: name.value, choices: choices() } }),
  )
  await refreshOverview()
  await router.push(links.match(saved.recipe))
})
</script>

<template>
  <AppPage :title="recipe ? name : t.title" :back="recipe ? { to: links.match(recipe), label: t.result } : undefined">
    <template #actions><StageList :current="stage" /></template>
    <p ref="top" class="muted intro" tabindex="-1">{{ t.intros[stage] }}</p>
    <div v-show="stage === FILES" class="files">
      <FileCard
        v-for="(slot, side) in slots"
        :key="side"
        v-model="slot.source"
        :title="slots.length > 2 ? t.fileNumber(side + 1) : (t.sides[side] ?? '')"
        :text="slots.length > 2 ? t.severalText : t.sideTexts[side]"
        :prompt="t.drop[side]"
        :project
        @uploaded="place($event, side)"
        @picked="slot.source = { upload: $event }"
        @readable="slot.readable = $event"
      />
    </div>
    <CleaningStage v-if="stage === CLEANING" :slots="filled" @corrected="(slot, source) => (slot.source = source)" />
    <form id="choices" :class="['stack', { 'visually-hidden': stage !== COLUMNS }]" @submit.prevent="advance">
      <AsyncContent v-if="stage === COLUMNS" :resource="pairing">
        <FieldTable v-model="fields" :slots="filled" />
        <div class="card cards">
          <template v-if="!recipe">
            <NameInput v-model="name" />
            <ProjectChoice v-model="project" />
          </template>
          <FormField v-if="filled.length === 2" :label="t.goal">
            <select v-model="goalOfTwo">
              <option v-for="(label, value) in t.goals" :key="value" :value>{{ label }}</option>
            </select>
          </FormField>
          <FormField v-for="(slot, side) in withIds" :key="side" :label="t.id(slot.source.upload)" :hint="t.idHint">
            <select v-model="slot.id">
              <option :value="undefined">{{ t.noId }}</option>
              <option v-for="{ name: column } in slot.profile.data?.columns" :key="column">{{ column }}</option>
            </select>
          </FormField>
        </div>
      </AsyncContent>
    </form>
    <ErrorState v-if="error" :error />
    <footer class="row wrap">
      <AppButton v-if="stage > FILES" @click="goTo(stage - 1)">{{ t.back }}</AppButton>
      <AppButton
        submit
        form="choices"
        variant="primary"
        :icon="stage === COLUMNS ? Play : undefined"
        :disabled="!ready"
        :busy
      >
        {{ stage < COLUMNS ? t.next : goal === 'duplicates' ? t.dedupe : t.match }}
      </AppButton>
      <template v-if="stage === FILES && filled.length === slots.length">
        <AppButton v-if="filled.length === 2" variant="ghost" :icon="ArrowLeftRight" @click="swap">
          {{ t.swap }}
        </AppButton>
        <AppButton variant="ghost" :icon="Plus" @click="slotAt(slots.length)">{{ t.addFile }}</AppButton>
      </template>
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
