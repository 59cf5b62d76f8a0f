<script setup lang="ts">
// Where something new will go. With only one project to choose, it shows nothing.
import { common } from '@/i18n/common'
import FormField from '@/ui/FormField.vue'

import { editableProjects, projectLabel } from './overview'

const project = defineModel<string>()
</script>

<template>
  <FormField v-if="editableProjects.length > 1" :label="common.project">
    <select v-model="project" required>
      <option v-for="{ name } in editableProjects" :key="name" :value="name">{{ projectLabel(name) }}</option>
    </select>
  </FormField>
</template>
