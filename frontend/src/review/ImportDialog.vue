<script setup lang="ts">
import { useTemplateRef } from 'vue'

import { api, call } from '@/api/client'
import FormDialog from '@/ui/FormDialog.vue'
import FormField from '@/ui/FormField.vue'
import RichText from '@/ui/RichText.vue'
import { toast } from '@/ui/toasts'

import { t } from './messages'

const props = defineProps<{ dataset: string; columns: string[] }>()
const emit = defineEmits<{ imported: [] }>()
const input = useTemplateRef('input')

async function save(): Promise<void> {
  const form = new FormData(input.value?.form ?? undefined)
  const request = { params: { path: { dataset: props.dataset } }, body: { file: '' }, bodySerializer: () => form }
  const report = await call(api.POST('/datasets/{dataset}/review/import', request))
  toast(t.imported(report))
  emit('imported')
}
</script>

<template>
  <FormDialog :title="t.importTitle" :action="t.import" :save>
    <p><RichText :text="`${t.importText} ${t.importColumns(columns.map((name) => `\`${name}\``).join(', '))}`" /></p>
    <FormField :label="t.importFile"><input ref="input" type="file" name="file" required /></FormField>
  </FormDialog>
</template>
