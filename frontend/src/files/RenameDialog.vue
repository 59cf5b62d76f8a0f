<script setup lang="ts">
import { ref } from 'vue'

import { api, call } from '@/api/client'
import { common } from '@/i18n/common'
import FormDialog from '@/ui/FormDialog.vue'
import FormField from '@/ui/FormField.vue'
import { refreshOverview } from '@/workspace/overview'

import { t } from './messages'

const { file } = defineProps<{ file: string }>()

// The ending says how the file is read, so it stays.
const current = file.replace(/^.*\//, '')
const ending = /(\.\w+)?\.(gz|bz2|zst|zip)$|\.\w+$/i.exec(current)?.[0] ?? ''
const stem = ref(current.slice(0, current.length - ending.length))

async function rename(): Promise<void> {
  const name = stem.value + ending
  if (name !== current) await call(api.PUT('/upload/{file}/name', { params: { path: { file } }, body: { name } }))
  await refreshOverview()
}
</script>

<template>
  <FormDialog :title="common.renameThis(current)" :action="common.rename" :save="rename">
    <FormField :label="common.name" :hint="t.renameText">
      <span class="row">
        <input v-model.trim="stem" class="grow" required autocomplete="off" />
        {{ ending }}
      </span>
    </FormField>
  </FormDialog>
</template>
