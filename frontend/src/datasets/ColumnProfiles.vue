<script setup lang="ts">
import { useResource } from '@/api/resource'
import AsyncContent from '@/ui/AsyncContent.vue'

import { t } from './messages'
import { loadProfile } from './profile'
import ProfileCard from './ProfileCard.vue'
import type { Source } from './rows'

const props = defineProps<{ source: Source }>()
const profile = useResource((signal) => loadProfile(props.source, signal))
</script>

<template>
  <AsyncContent v-slot="{ data }" :resource="profile" :loading-text="t.profiling">
    <ul class="cards" tabindex="0" :aria-label="t.profile">
      <ProfileCard v-for="column in data.columns" :key="column.name" :column />
    </ul>
  </AsyncContent>
</template>
