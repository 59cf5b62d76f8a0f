<script setup lang="ts">
// Edits the list of values that a cleaning rule looks for.
import { ref } from 'vue'

import FormDialog from '@/ui/FormDialog.vue'
import FormField from '@/ui/FormField.vue'

import { t } from './messages'
import type { Rule } from './slot'

const { rule } = defineProps<{ title: string; rule: Rule }>()
const emit = defineEmits<{ edited: [rule: Rule] }>()

const text = ref(rule.params?.values?.join('\n') ?? '')

async function save(): Promise<void> {
  emit('edited', { ...rule, params: { ...rule.params, values: text.value.split('\n').filter(Boolean) } })
}
</script>

<template>
  <FormDialog :title :save>
    <FormField :label="t.values" :hint="t.onePerLine"><textarea v-model="text" rows="6" required /></FormField>
  </FormDialog>
</template>
