<script setup lang="ts">
import { Download } from 'lucide-vue-next'
import { computed, ref } from 'vue'

import { api, call, prefix } from '@/api/client'
import { useResource } from '@/api/resource'
import { common } from '@/i18n/common'
import TokenList from '@/team/TokenList.vue'
import AppButton from '@/ui/AppButton.vue'
import AppPage from '@/ui/AppPage.vue'
import AppSection from '@/ui/AppSection.vue'
import AsyncContent from '@/ui/AsyncContent.vue'

import ApiRoute, { type Operation } from './ApiRoute.vue'
import { t } from './messages'

const document = useResource(
  async (signal) =>
    (await call(api.GET('/openapi.json', { signal }))) as unknown as {
      paths: Record<string, Record<string, Operation>>
    },
)
const search = ref('')
const example = `curl -H "Authorization: Bearer $TOKEN" ${location.origin}${prefix}/overview`

const routes = computed(() =>
  Object.entries(document.data?.paths ?? {})
    .flatMap(([path, methods]) => Object.entries(methods).map(([method, operation]) => ({ method, path, operation })))
    .filter(({ path, operation }) => `${path} ${operation.summary}`.toLowerCase().includes(search.value.toLowerCase())),
)
</script>

<template>
  <AppPage title="API" :subtitle="t.subtitle">
    <template #actions>
      <AppButton :icon="Download" :href="`${prefix}/openapi.json`">{{ t.document }}</AppButton>
    </template>
    <TokenList />
    <pre>{{ example }}</pre>
    <AppSection :title="t.routes">
      <template #actions>
        <input v-model.trim="search" type="search" :placeholder="common.search" :aria-label="common.search" />
      </template>
      <AsyncContent v-slot="{ data }" :resource="document">
        <div class="card flush">
          <ApiRoute v-for="route in routes" :key="route.method + route.path" v-bind="route" :document="data" />
        </div>
      </AsyncContent>
    </AppSection>
  </AppPage>
</template>
