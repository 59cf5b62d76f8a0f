<script setup lang="ts">
// The name of a project, a file, a dataset or a recipe.
import { common } from '@/i18n/common'

import FormField from './FormField.vue'

const name = defineModel<string>({ required: true })
</script>

<template>
  <FormField :label="common.name" :hint="common.nameHint">
    <input v-model.trim="name" required pattern="[\p{L}\p{N}_][\p{L}\p{N}_\-]*" maxlength="60" autocomplete="off" />
  </FormField>
</template>
