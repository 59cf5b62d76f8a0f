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

const sides = computed(() =>
  props.slots.map(({ source, profile }, index) => {
    const key = index === 0 ? 'left' : 'right'
    const columns = profile.data?.columns ?? []
    const unused = columns
      .map(({ name }) => name)
      .filter((name) => !fields.value.some((field) => field.used && field[key].includes(name)))
    return { key, file: source?.upload ?? '', columns, unused } as const
  }),
)
const unused = computed(() => sides.value.flatMap((side) => side.unused))

function add(): void {
  const [left = [], right = left] = sides.value.map(({ unused, columns }) => [unused[0] ?? columns[0]?.name ?? ''])
  fields.value = [...fields.value, { label: left.join(), role: 'name', left, right, used: true }]
}
</script>

<template>
  <div class="stack tight">
    <AppTable v-if="fields.length" :columns="[t.use, ...sides.map(({ file }) => file), t.holds]">
      <tr v-for="(field, index) in fields" :key="index">
        <td class="use">
          <input v-model="field.used" type="checkbox" :aria-label="t.useField(field.left.join(' + '))" />
        </td>
        <td v-for="{ key, file, columns } in sides" :key class="side">
          <ColumnSelect
            v-model="field[key]"
            :label="`${t.column} ${index + 1}, ${file}`"
            :columns
            @update:model-value="field.label = key === 'left' ? $event.join(' ') : field.label"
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
