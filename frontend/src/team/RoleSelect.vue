<script setup lang="ts">
import { type Role, ROLES } from '@/session/session'

import { t } from './messages'

/** The label of having no role, where that is a choice. */
defineProps<{ none?: string }>()
const role = defineModel<Role>()
</script>

<template>
  <select v-model="role">
    <option v-if="none" :value="undefined">{{ none }}</option>
    <option v-for="value in ROLES" :key="value" :value>{{ t.roles[value] }}</option>
  </select>
</template>
