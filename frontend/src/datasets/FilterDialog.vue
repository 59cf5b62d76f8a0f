<script setup lang="ts">
import { reactive } from 'vue'

import FormDialog from '@/ui/FormDialog.vue'
import FormField from '@/ui/FormField.vue'

import type { Filter } from './filters'
import { t } from './messages'

const props = defineProps<{ filter: Filter; name: string }>()
const emit = defineEmits<{ apply: [filter: Filter] }>()
const edited = reactive({ ...props.filter })
</script>

<template>
  <FormDialog :title="t.filter(name)" :action="t.apply" :save="async () => emit('apply', { ...edited })">
    <FormField :label="t.keep">
      <select v-model="edited.test">
        <option v-for="(label, test) in t.tests" :key="test" :value="test">{{ label }}</option>
      </select>
    </FormField>
    <FormField v-if="edited.test === 'contains' || edited.test === 'equals'" :label="t.value">
      <input v-model.trim="edited.text" autofocus />
    </FormField>
    <template v-else-if="edited.test === 'range'">
      <div class="row">
        <FormField class="grow" :label="t.least"><input v-model.trim="edited.min" /></FormField>
        <FormField class="grow" :label="t.most"><input v-model.trim="edited.max" /></FormField>
      </div>
      <p class="muted small">{{ t.rangeHint }}</p>
    </template>
  </FormDialog>
</template>
