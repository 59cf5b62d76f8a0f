<script setup lang="ts" generic="Data">
import type { Resource } from '@/api/resource'

import ErrorState from './ErrorState.vue'
import LoadingState from './LoadingState.vue'

defineProps<{ resource: Resource<Data>; loadingText?: string }>()
defineSlots<{ default(props: { data: Data }): unknown }>()
</script>

<template>
  <ErrorState v-if="resource.error" :error="resource.error" :retry="resource.reload" />
  <slot v-else-if="resource.data !== undefined" :data="resource.data" />
  <LoadingState v-else :text="loadingText" />
</template>
