<script setup lang="ts">
// A way to each identity provider. With none, it shows nothing.
import { Building2 } from 'lucide-vue-next'

import { api, call, prefix } from '@/api/client'
import { useResource } from '@/api/resource'
import AppButton from '@/ui/AppButton.vue'

import { t } from './messages'

/** `next` is the page to come back to. Without it, signing in takes another tab, and this one keeps its work. */
const { next = undefined } = defineProps<{ next?: string }>()

const providers = useResource((signal) => call(api.GET('/providers', { signal })))

function go(provider: string): void {
  const address = `${prefix}/authorize/${encodeURIComponent(provider)}?${new URLSearchParams({ next: next ?? '/' })}`
  window.open(address, next ? '_self' : '_blank', 'noopener')
}
</script>

<template>
  <AppButton v-for="{ name, label } in providers.data" :key="name" :icon="Building2" @click="go(name)">
    {{ t.signInWith(label) }}
  </AppButton>
</template>
