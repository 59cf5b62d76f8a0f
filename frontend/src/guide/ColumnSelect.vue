<script setup lang="ts">
// One column of a file, or several that are read as one, with their commonest values.
import { Plus, X } from 'lucide-vue-next'
import { computed } from 'vue'

import type { Schemas } from '@/api/client'
import AppButton from '@/ui/AppButton.vue'

import { t } from './messages'

const props = defineProps<{ label: string; columns: Schemas['ColumnProfile'][]; optional?: boolean }>()
const chosen = defineModel<string[]>({ required: true })

const others = computed(() => props.columns.map(({ name }) => name).filter((name) => !chosen.value.includes(name)))
const examples = computed(() => {
  const values = (column: string): string[] =>
    props.columns.find(({ name }) => name === column)?.commonest.map(({ value }) => value) ?? []
  const each = chosen.value.length > 1 ? 2 : 3
  return chosen.value.map((column) => values(column).slice(0, each).join(' · ')).join(' + ')
})

function choose(at: number, event: Event): void {
  const column = (event.target as HTMLSelectElement).value
  chosen.value = chosen.value.toSpliced(at, 1, column).filter(Boolean)
}
</script>

<template>
  <div class="column">
    <div v-for="(column, at) in chosen.length ? chosen : ['']" :key="at" class="row">
      <select
        class="grow"
        :value="column"
        :aria-label="at ? `${label} (${at + 1})` : label"
        @change="choose(at, $event)"
      >
        <option v-if="optional" value="">{{ t.noColumn }}</option>
        <option v-for="{ name } in columns" :key="name" :value="name">{{ name }}</option>
      </select>
      <AppButton
        v-if="at"
        variant="ghost"
        small
        :icon="X"
        :label="t.remove(column)"
        @click="chosen = chosen.toSpliced(at, 1)"
      />
      <AppButton
        v-else
        variant="ghost"
        small
        :icon="Plus"
        :label="t.combine(column)"
        :disabled="!others.length || !column"
        @click="chosen = [...chosen, ...others.slice(0, 1)]"
      />
    </div>
    <span class="muted small truncate">{{ examples }}</span>
  </div>
</template>

<style scoped>
.column {
  display: grid;
  grid-template-columns: minmax(0, 1fr);
  gap: 2px;
}
</style>
