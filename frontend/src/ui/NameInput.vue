<script setup lang="ts">
// The name of a project, a file, a dataset or a recipe.
import { common } from '@/i18n/common'

import FormField from './FormField.vue'

defineProps<{ ofProject?: boolean }>()
const name = defineModel<string>({ required: true })

const ONE_WORD = String.raw`[\p{L}\p{N}_][\p{L}\p{N}_\-]*`
const WORDS = String.raw`[\p{L}\p{N}_][\p{L}\p{N}_\- ]*`
</script>

<template>
  <FormField :label="common.name" :hint="ofProject ? common.projectNameHint : common.nameHint">
    <input v-model.trim="name" required :pattern="ofProject ? WORDS : ONE_WORD" maxlength="60" autocomplete="off" />
  </FormField>
</template>
