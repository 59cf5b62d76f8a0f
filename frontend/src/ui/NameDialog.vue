<script setup lang="ts">
import { ref } from 'vue'

import { common } from '@/i18n/common'

import FormDialog from './FormDialog.vue'
import NameInput from './NameInput.vue'

export interface Naming {
  title: string
  /** The name to change. Without it, something is being created. */
  current?: string
  ofProject?: boolean
  save: (name: string) => Promise<unknown>
}

const props = defineProps<Naming>()
const name = ref(props.current ?? '')
</script>

<template>
  <FormDialog :title :action="current ? common.rename : common.create" :save="() => save(name)">
    <NameInput v-model="name" :of-project />
  </FormDialog>
</template>
