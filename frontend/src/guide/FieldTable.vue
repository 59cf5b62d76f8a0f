<script setup lang="ts">
import { Plus } from 'lucide-vue-next'
import { computed } from 'vue'

import type { Schemas } from '@/api/client'
import AppButton from '@/ui/AppButton.vue'
import AppNotice from '@/ui/AppNotice.vue'
import AppTable from '@/ui/AppTable.vue'

import ColumnSelect from './ColumnSelect.vue'
import { t } from './messages'
import type { Slot } from './slot'

export type Field = Schemas['MatchField'] & { used: boolean }

const props = defineProps<{ slots: Slot[] }>()
const fields = defineModel<Field[]>({ required: true })

/** The columns that a field has in one file. With several files, it may have none there. */
function columnsIn({ left, right, others }: Field, side: number): string[] {
  return [left, right, ...(others ?? [])][side] ?? []
}

function choose(field: Field, side: number, columns: string[]): void {
  const all = props.slots.map((_, at) => (at === side ? columns : columnsIn(field, at)))
  const [left = [], right = left, ...others] = all
  Object.assign(field, { left, right, others, label: side === 0 && left.length ? left.join(' ') : field.label })
}

const sides = computed(() =>
  props.slots.map(({ source, profile, id }, side) => {
    const columns = profile.data?.columns ?? []
    const unused = columns
      .map(({ name }) => name)
      .filter(
        (name) => name !== id && !fields.value.some((field) => field.used && columnsIn(field, side).includes(name)),
      )
    return { file: source?.upload ?? '', columns, unused }
  }),
)
const unused = computed(() => sides.value.flatMap((side) => side.unused))

function add(): void {
  const all = sides.value.map(({ unused, columns }) => [unused[0] ?? columns[0]?.name ?? ''])
  const [left = [], right = left, ...others] = all
  fields.value = [...fields.value, { label: left.join(), role: 'name', left, right, others, used: true }]
}
</script>

<template>
  <div class="stack tight">
    <AppTable v-if="fields.length" :columns="[t.use, ...sides.map(({ file }) => file), t.holds]">
      <tr v-for="(field, index) in fields" :key="index">
        <td class="use">
          <input v-model="field.used" type="checkbox" :aria-label="t.useField(field.left.join(' + ') || field.label)" />
        </td>
        <td v-for="({ file, columns }, side) in sides" :key="side" class="side">
          <ColumnSelect
            :model-value="columnsIn(field, side)"
            :label="`${t.column} ${index + 1}, ${file}`"
            :columns
            :optional="sides.length > 2"
            @update:model-value="choose(field, side, $event)"
          />
        </td>
        <td>
          <select v-model="field.role" :aria-label="`${t.holds}, ${field.left.join(' + ')}`">
            <option v-for="(label, role) in t.roles" :key="role" :value="role">{{ label }}</option>
          </select>
        </td>
      </tr>
    </AppTable>
    <AppNotice v-if="!fields.some(({ used }) => used)" tone="warning">{{ t.noFields }}</AppNotice>
    <div class="row">
      <AppButton small :icon="Plus" @click="add">{{ t.addPair }}</AppButton>
      <span v-if="unused.length" class="grow muted small truncate">{{ t.unused(unused.join(', ')) }}</span>
    </div>
  </div>
</template>

<style scoped>
td {
  vertical-align: top;
}

.use input {
  margin-top: 9px;
}

.side {
  width: 36%;
  min-width: 190px;
  max-width: 0;
}
</style>
