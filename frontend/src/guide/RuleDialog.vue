<script setup lang="ts">
// The parameters of a cleaning rule as a form, each with the control that suits its value.
import { reactive } from 'vue'

import FormDialog from '@/ui/FormDialog.vue'
import FormField from '@/ui/FormField.vue'

import { t } from './messages'
import type { Rule } from './recipe'

const props = defineProps<{ title: string; rule: Rule }>()
const emit = defineEmits<{ edited: [rule: Rule] }>()

const fields = reactive(
  Object.entries(props.rule.params ?? {}).flatMap(([name, value]) => {
    const label = t.parameters[name]
    const isList = Array.isArray(value)
    return label ? [{ name, label, isList, text: isList ? value.join('\n') : String(value) }] : []
  }),
)

async function save(): Promise<void> {
  const edits = fields.map(({ name, isList, text }) => [name, isList ? text.split('\n').filter(Boolean) : text])
  emit('edited', { ...props.rule, params: { ...props.rule.params, ...Object.fromEntries(edits) } })
}
</script>

<template>
  <FormDialog :title :save>
    <FormField
      v-for="field in fields"
      :key="field.name"
      :label="field.label"
      :hint="field.isList ? t.onePerLine : undefined"
    >
      <textarea v-if="field.isList" v-model="field.text" rows="6" required />
      <input v-else v-model="field.text" />
    </FormField>
  </FormDialog>
</template>
