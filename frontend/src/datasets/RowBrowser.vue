<script setup lang="ts">
// The rows of any source, with search, filters, sorting and download.
import { SearchX, X } from 'lucide-vue-next'
import { computed, ref, shallowRef, useTemplateRef, watch } from 'vue'

import { common } from '@/i18n/common'
import { useKeptInAddress } from '@/ui/address'
import AppButton from '@/ui/AppButton.vue'
import AsyncContent from '@/ui/AsyncContent.vue'
import EmptyState from '@/ui/EmptyState.vue'
import JournalNotes from '@/ui/JournalNotes.vue'
import SegmentedControl from '@/ui/SegmentedControl.vue'
import { useSettled } from '@/ui/settled'
import VirtualTable from '@/ui/VirtualTable.vue'

import ColumnHeader from './ColumnHeader.vue'
import DownloadButton from './DownloadButton.vue'
import FilterDialog from './FilterDialog.vue'
import { describe, type Filter, isComplete, viewOf } from './filters'
import { t } from './messages'
import { type Source, useRows } from './rows'

const props = defineProps<{
  source: Source
  label: string
  /** The rows are read again when it changes. */
  revision?: string
  /** The page has its own button for all the rows, so one is offered here only for some of them. */
  downloadedElsewhere?: boolean
  /** Columns to show before the others. */
  leading?: string[]
  /** What to call a column, if not by its name. */
  titles?: Map<string, string>
  /** What to show for a cell, if not its text. */
  worded?: (column: string, cell: string) => string
  /** The column that the rows are sorted by at first. */
  sortedBy?: string
  /** The key of its choices in the page's address, where a page has several tables. */
  keptAs?: string
  /** Filters on one column that are a click away. The empty value keeps every row. */
  shortcut?: { column: string; options: { value: string; label: string }[] }
}>()

/** Browsers refuse elements much taller than this many rows. */
const BROWSABLE = 250_000

interface Choices {
  search: string
  filters: Filter[]
  sorted: { column: string; descending: boolean } | null
}

const unchanged = (): Choices => ({
  search: '',
  filters: [],
  sorted: props.sortedBy ? { column: props.sortedBy, descending: false } : null,
})
const choices = useKeptInAddress(props.keptAs ?? 'view', unchanged())
const typed = ref(choices.value.search)
watch(
  useSettled(() => typed.value.trim(), 250),
  (search) => (choices.value.search = search),
)
const isNarrowed = computed(() => choices.value.search !== '' || choices.value.filters.length > 0)
const sorted = computed(() => choices.value.sorted ?? undefined)
const editing = shallowRef<Filter>()

const view = computed(() => ({
  search: choices.value.search || undefined,
  ...viewOf(choices.value.filters),
  sort: sorted.value?.column,
  descending: sorted.value?.descending,
}))
// Compared as text, so that a parent that renders again does not reload the rows.
const sourceText = computed(() => JSON.stringify([props.source, props.revision]))
const { first, total, available, row, need } = useRows(
  () => JSON.parse(sourceText.value)[0] as Source,
  () => view.value,
)

const order = computed(() => {
  const columns = first.data?.columns ?? []
  const leading = (props.leading ?? []).map((name) => columns.indexOf(name)).filter((at) => at >= 0)
  return leading.length ? [...new Set([...leading, ...columns.keys()])] : undefined
})
const arranged = <Cell,>(cells: Cell[]): Cell[] => order.value?.map((at) => cells[at] as Cell) ?? cells

function shownRow(index: number): ReturnType<typeof row> {
  const columns = first.data?.columns ?? []
  const cells = row(index)?.map((cell, at) => cell && (props.worded?.(columns[at] ?? '', cell) ?? cell))
  return cells && arranged(cells)
}

const table = useTemplateRef('table')
const range = shallowRef<[number, number]>([0, 0])
watch(
  useSettled(() => range.value, 40),
  (shown) => need(...shown),
)
watch(
  () => first.data,
  () => table.value?.scrollToTop(),
)

const titleOf = (column: string): string => props.titles?.get(column) ?? column
const filterOn = (column?: string): Filter | undefined =>
  choices.value.filters.find((filter) => filter.column === column)

function sortBy(column: string): void {
  if (sorted.value?.column !== column) choices.value.sorted = { column, descending: false }
  else choices.value.sorted = sorted.value.descending ? null : { column, descending: true }
}

function setFilter(column: string, filter?: Filter): void {
  const others = choices.value.filters.filter((other) => other.column !== column)
  choices.value.filters = filter && isComplete(filter) ? [...others, filter] : others
}

/** The way out when the address names a column that the table no longer has. */
function showAll(): void {
  typed.value = ''
  choices.value = unchanged()
}

const isShortcut = ({ column, test, text }: Filter): boolean =>
  column === props.shortcut?.column && test === 'equals' && props.shortcut.options.some(({ value }) => value === text)
const listed = computed(() => choices.value.filters.filter((filter) => !isShortcut(filter)))

const kept = computed({
  get: () => choices.value.filters.find(isShortcut)?.text ?? '',
  set(text) {
    const column = props.shortcut?.column ?? ''
    setFilter(column, { column, test: 'equals', text })
  },
})
</script>

<template>
  <div class="stack tight grow">
    <div class="row wrap">
      <SegmentedControl v-if="shortcut" v-model="kept" :label="titleOf(shortcut.column)" :options="shortcut.options" />
      <input v-model="typed" type="search" :placeholder="t.searchRows" :aria-label="t.searchRows" />
      <AppButton v-for="filter in listed" :key="filter.column" small class="chip" @click="setFilter(filter.column)">
        <span class="truncate">{{ describe({ ...filter, column: titleOf(filter.column) }) }}</span>
        <X :size="14" role="img" :aria-label="t.removeFilter(titleOf(filter.column))" />
      </AppButton>
      <AppButton v-if="first.error && (isNarrowed || sorted)" small @click="showAll">{{ t.showAll }}</AppButton>
      <span class="count number muted" role="status">
        <template v-if="first.loading">{{ common.loading }}</template>
        <template v-else-if="!first.error">{{ total === undefined ? t.counting : common.rows(total) }}</template>
      </span>
      <DownloadButton v-if="!downloadedElsewhere" :source :view />
      <DownloadButton v-else-if="isNarrowed" :source :view>{{ t.downloadThese }}</DownloadButton>
    </div>
    <AsyncContent v-slot="{ data }" :resource="first">
      <slot v-if="available && $slots.default" :columns="data.columns" :count="available" :row :need :view />
      <VirtualTable
        v-else-if="available"
        ref="table"
        class="rows"
        :label
        :columns="arranged(data.columns)"
        :count="Math.min(available, BROWSABLE)"
        :row="shownRow"
        :sorted
        @range="(...shown) => (range = shown)"
      >
        <template #header="{ column }">
          <ColumnHeader
            :column="titleOf(column)"
            :sorted="sorted?.column === column"
            :descending="sorted?.descending"
            :filtered="filterOn(column) !== undefined"
            @sort="sortBy(column)"
            @filter="editing = filterOn(column) ?? { column, test: 'contains' }"
          />
        </template>
      </VirtualTable>
      <EmptyState
        v-else
        class="card grow"
        :icon="SearchX"
        :title="t.noRows"
        :text="isNarrowed ? t.noMatch : undefined"
      />
      <p v-if="available > BROWSABLE" class="muted small">{{ t.firstOnly(BROWSABLE) }}</p>
      <JournalNotes :notes="data.notes" warnings-only />
    </AsyncContent>
    <FilterDialog
      v-if="editing"
      :filter="editing"
      :name="titleOf(editing.column)"
      @apply="setFilter($event.column, $event)"
      @close="editing = undefined"
    />
  </div>
</template>

<style scoped>
/* As tall as its rows, within the room that there is. */
.rows {
  flex: auto;
  min-height: 66px;
}

.count {
  flex: 1 0 auto;
}

.chip {
  max-width: 100%;
}
</style>
