<script setup lang="ts">
import type { CompletionSource } from '@codemirror/autocomplete'
import { History, Play, Table2 } from 'lucide-vue-next'
import { computed, onScopeDispose, ref, shallowRef, useTemplateRef, watch } from 'vue'
import { useRoute } from 'vue-router'

import { api, call, reachable, type Schemas } from '@/api/client'
import { useResource } from '@/api/resource'
import { common } from '@/i18n/common'
import { startRun } from '@/runs/runs'
import AppBadge from '@/ui/AppBadge.vue'
import AppButton from '@/ui/AppButton.vue'
import AppNotice from '@/ui/AppNotice.vue'
import AppPage from '@/ui/AppPage.vue'
import EmptyState from '@/ui/EmptyState.vue'
import ErrorState from '@/ui/ErrorState.vue'
import { useLeavingWarning } from '@/ui/leaving'
import SegmentedControl from '@/ui/SegmentedControl.vue'
import { useSettled } from '@/ui/settled'
import { useAction } from '@/ui/toasts'
import type { ConfigFile } from '@/workspace/changes'
import { links } from '@/workspace/links'
import { overview, projectLabel } from '@/workspace/overview'

import CodeEditor from './CodeEditor.vue'
import { complete } from './completion'
import ConflictDialog from './ConflictDialog.vue'
import { useDraft } from './draft'
import { example } from './example'
import HistoryDialog from './HistoryDialog.vue'
import { t } from './messages'
import { focusAt } from './position'
import ProblemList from './ProblemList.vue'
import RunNotice from './RunNotice.vue'
import SamplePane from './SamplePane.vue'

const { path, saved } = defineProps<{ path: ConfigFile; saved: Schemas['YamlFile'] }>()
const { query } = useRoute()
const editor = useTemplateRef('editor')

const draft = useDraft(path, () => saved)
useLeavingWarning(() => draft.dirty)

const yaml = useSettled(() => draft.text, 60)
const revision = computed(() => overview.value.recipes.map(({ last_run }) => last_run?.finished).join())
const checked = useResource(async (signal) => {
  const body = { yaml: yaml.value }
  void revision.value
  return { ...body, ...(await call(api.POST('/conf/{project}/{file}/check', { params: { path }, body, signal }))) }
})
const reference = useResource((signal) => call(api.GET('/reference', { signal })))
const suggestions: CompletionSource = (context) =>
  reference.data ? complete(context, reference.data, recipes.value) : null

// The sample follows the cursor, until a step is chosen by hand.
const recipes = shallowRef<Schemas['RecipeOutline'][]>([])
const line = ref(0)
const focus = computed(() => focusAt(recipes.value, line.value))
const recipe = computed(() => focus.value?.recipe ?? recipes.value[0])
const chosen = ref<number>()
const steps = computed({
  get: () => chosen.value ?? (focus.value?.steps || recipe.value?.steps.length) ?? 0,
  set: (count) => (chosen.value = count),
})
const stages = computed(() =>
  [t.input, ...(recipe.value?.steps.map(({ name }) => name) ?? [])].map((label, value) => ({ label, value })),
)

function show(name: unknown): void {
  const found = recipes.value.find((outline) => outline.name === name || `${path.project}/${outline.name}` === name)
  if (found) editor.value?.goTo(found.line)
}

watch([line, () => draft.text], () => (chosen.value = undefined))
watch(
  () => checked.data,
  (now, before) => {
    // Half-typed YAML has no outline: the last one stays meanwhile.
    if (now && (now.recipes.length || !now.diagnostics.length)) recipes.value = now.recipes
    if (!before) show(query.recipe)
  },
)

const inHistory = ref(false)
function restore(text: string): void {
  draft.text = text.replace(/\r\n?/g, '\n')
  inHistory.value = false
}

const comparing = ref(false)
const run = ref<string>()
const {
  run: save,
  busy,
  error,
} = useAction(async (options: { replacing?: Schemas['YamlFile']; thenRun?: string } = {}) => {
  comparing.value = draft.dirty && !(await draft.save(options.replacing))
  if (options.thenRun && !comparing.value) run.value = (await startRun(`${path.project}/${options.thenRun}`)).id
})
// Not on `yaml`, which settles late enough to erase the error of a save made just after a keystroke.
watch(
  () => draft.text,
  () => (error.value = undefined),
)
watch(
  () => draft.newer,
  (newer) => (comparing.value &&= newer !== undefined),
)

function saveOnKey(event: KeyboardEvent): void {
  if (event.key !== 's' || !(event.ctrlKey || event.metaKey)) return
  event.preventDefault()
  void save()
}
addEventListener('keydown', saveOnKey)
onScopeDispose(() => removeEventListener('keydown', saveOnKey))
</script>

<template>
  <AppPage :title="path.file" :back="{ to: links.project(path.project), label: projectLabel(path.project) }" fill>
    <template #status>
      <AppBadge role="status" :tone="draft.dirty ? 'warning' : 'neutral'">
        {{ draft.dirty ? t.unsaved : t.saved }}
      </AppBadge>
    </template>
    <template #actions>
      <AppButton variant="ghost" :icon="History" :label="t.history" @click="inHistory = true" />
      <AppButton :disabled="!draft.dirty || busy" @click="save()">{{ common.save }}</AppButton>
      <AppButton v-if="recipe" once variant="primary" :icon="Play" :busy @click="save({ thenRun: recipe.name })">
        {{ t.run(recipe.name) }}
      </AppButton>
    </template>
    <AppNotice v-if="draft.newer" tone="warning">
      {{ t.changedElsewhere }}
      <template #actions>
        <AppButton small @click="comparing = true">{{ t.compare }}</AppButton>
      </template>
    </AppNotice>
    <AppNotice v-else-if="draft.restored && draft.dirty">
      {{ t.restored }}
      <template #actions>
        <AppButton small @click="draft.discard">{{ t.discard }}</AppButton>
      </template>
    </AppNotice>
    <ErrorState v-if="error" :error />
    <RunNotice v-if="run" :id="run" :key="run" @close="run = undefined" />
    <div class="panes grow">
      <div class="stack tight">
        <CodeEditor
          ref="editor"
          v-model="draft.text"
          class="grow"
          :base="draft.base"
          :checked="checked.data"
          :complete="suggestions"
          @line="line = $event"
        />
        <ErrorState v-if="checked.error && reachable" :error="checked.error" :retry="checked.reload" />
        <ProblemList v-else-if="checked.data" :diagnostics="checked.data.diagnostics" @show="editor?.goTo" />
      </div>
      <section v-if="recipe" class="stack tight" :aria-label="t.sample">
        <div class="row wrap">
          <select
            v-if="recipes.length > 1"
            :value="recipe.name"
            :aria-label="t.recipe"
            @change="show(($event.target as HTMLSelectElement).value)"
          >
            <option v-for="{ name } in recipes" :key="name">{{ name }}</option>
          </select>
          <SegmentedControl v-model="steps" :label="t.after" :options="stages" />
        </div>
        <SamplePane
          :key="recipe.name"
          :path
          :yaml
          :recipe="recipe.name"
          :steps
          :revision
          :problems="checked.data?.diagnostics ?? []"
        />
      </section>
      <EmptyState v-else class="card" :icon="Table2" :title="t.noRecipe" :text="t.noRecipeText">
        <AppButton v-if="!draft.text.trim()" @click="draft.text = example(path)">{{ t.useExample }}</AppButton>
      </EmptyState>
    </div>
    <p class="muted small">{{ t.keys }}</p>
    <HistoryDialog v-if="inHistory" :path :yours="draft.text" @close="inHistory = false" @restore="restore" />
    <ConflictDialog
      v-if="comparing && draft.newer"
      :theirs="draft.newer.yaml"
      :yours="draft.text"
      @close="comparing = false"
      @take-theirs="draft.discard"
      @overwrite="save({ replacing: draft.newer })"
    />
  </AppPage>
</template>

<style scoped>
.panes {
  display: grid;
  grid-auto-rows: minmax(0, 1fr);
  grid-template-columns: repeat(auto-fit, minmax(min(380px, 100%), 1fr));
  gap: var(--space-4);
}
</style>
