<script setup lang="ts">
// Gives the spellings of one value in a column the same value. Each proposal can be corrected before it is applied.
import { computed, ref, watch } from 'vue'
import { useRouter } from 'vue-router'

import { api, call } from '@/api/client'
import { useResource } from '@/api/resource'
import { formatNumber } from '@/i18n'
import { common } from '@/i18n/common'
import PageTurner from '@/review/PageTurner.vue'
import { EVERY_PROJECT } from '@/session/session'
import { useKeptInAddress } from '@/ui/address'
import AppBadge from '@/ui/AppBadge.vue'
import AppButton from '@/ui/AppButton.vue'
import AppPage from '@/ui/AppPage.vue'
import AppTable from '@/ui/AppTable.vue'
import AsyncContent from '@/ui/AsyncContent.vue'
import ErrorState from '@/ui/ErrorState.vue'
import FormField from '@/ui/FormField.vue'
import SegmentedControl from '@/ui/SegmentedControl.vue'
import { useAction } from '@/ui/toasts'
import { links } from '@/workspace/links'
import { findDataset, MAIN_PROJECT, projectOfUpload, refreshOverview } from '@/workspace/overview'

import { t } from './messages'
import { type FileSource, nameAfter } from './source'

const PAGE = 50

const props = defineProps<{ upload: string }>()
const router = useRouter()

const source = useKeptInAddress<FileSource>('reading', { upload: props.upload })
const chosen = useKeptInAddress('spellings', { column: '', all: false })
const column = computed(() => chosen.value.column)
const owner = projectOfUpload(props.upload)
const project = owner === EVERY_PROJECT || !owner ? MAIN_PROJECT : owner
/** Always the same for a file and a column, so that coming back shows the values that were chosen. */
const name = computed(() => [props.upload, column.value].map((part) => nameAfter(part, () => false)).join('_'))
const table = computed(() => findDataset(`${project}/${name.value}_spellings`)?.name)

const head = useResource((signal) => call(api.POST('/rows', { body: { source: source.value, limit: 1 }, signal })))
const proposed = useResource(async (signal) => {
  const body = { source: source.value, column: column.value, table: table.value }
  return body.column ? call(api.POST('/spellings', { body, signal })) : null
})

const lines = ref<{ spelling: string; count: number; value: string; proposal: string; isDoubtful: boolean }[]>([])
watch(
  () => proposed.data,
  (found) => {
    lines.value = (found?.rows ?? []).map(([spelling, count, value, status]) => ({
      spelling: spelling ?? '',
      count: Number(count),
      value: value ?? '',
      proposal: value ?? '',
      isDoubtful: status === 'doubtful',
    }))
  },
)

const search = ref('')
const offset = ref(0)
watch([search, () => chosen.value.all, column], () => (offset.value = 0))
const listed = computed(() => {
  const shared = new Set(lines.value.filter((line) => line.spelling !== line.proposal).map((line) => line.proposal))
  const words = search.value.trim().toLowerCase()
  return lines.value.filter(({ spelling, proposal }) =>
    words ? `${spelling} ${proposal}`.toLowerCase().includes(words) : chosen.value.all || shared.has(proposal),
  )
})
const changing = computed(() => lines.value.reduce((sum, it) => sum + (it.spelling === it.value ? 0 : it.count), 0))

const { run, busy, error } = useAction(async () => {
  const values = lines.value.map(({ spelling, value }) => [spelling, value])
  const body = { project, name: name.value, source: source.value, column: column.value, values }
  const started = await call(api.POST('/standardisations', { body }))
  await refreshOverview()
  await router.push(started.run ? links.run(started.run) : links.project(project))
})
</script>

<template>
  <AppPage :title="t.standardise" :subtitle="t.standardiseText" :back="{ to: links.upload(upload), label: upload }">
    <template v-if="lines.length" #actions>
      <AppButton variant="primary" :busy @click="run">{{ t.applyValues(changing) }}</AppButton>
    </template>
    <ErrorState v-if="error" :error />
    <AsyncContent v-slot="{ data }" :resource="head">
      <div class="row">
        <FormField :label="t.column">
          <select v-model="chosen.column">
            <option v-for="option in data.columns" :key="option">{{ option }}</option>
          </select>
        </FormField>
      </div>
    </AsyncContent>
    <AsyncContent v-if="column" :resource="proposed">
      <div class="row wrap">
        <SegmentedControl
          v-model="chosen.all"
          :label="t.spellings"
          :options="[
            { value: false, label: t.grouped },
            { value: true, label: t.allSpellings },
          ]"
        />
        <input v-model="search" type="search" :placeholder="common.search" :aria-label="common.search" />
      </div>
      <AppTable :columns="[t.spelling, { number: t.count }, t.value]">
        <tr v-for="line in listed.slice(offset, offset + PAGE)" :key="line.spelling">
          <th scope="row">
            {{ line.spelling }}
            <AppBadge v-if="line.isDoubtful" tone="warning">{{ t.doubtful }}</AppBadge>
          </th>
          <td class="number">{{ formatNumber(line.count) }}</td>
          <td><input v-model="line.value" :aria-label="`${t.value}, ${line.spelling}`" /></td>
        </tr>
      </AppTable>
      <PageTurner v-model="offset" :size="PAGE" :total="listed.length" />
    </AsyncContent>
  </AppPage>
</template>

<style scoped>
th {
  min-width: 120px;
  overflow-wrap: anywhere;
  white-space: normal;
}

td input {
  width: 100%;
  min-width: 96px;
}
</style>
