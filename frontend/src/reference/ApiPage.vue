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
const example = `API=${location.origin}${prefix}
call() { curl -H "Authorization: Bearer $TOKEN" "$@"; }

call -F file=@clients.csv "$API/upload?overwrite=true"
call -X PUT "$API/recipes/clients_match/run"
call "$API/recipes/clients_match/log"
call -o result.xlsx "$API/datasets/clients_match_result/download"`

/** The routes that the search keeps, by area. The areas that scripts use most come first. */
const areas = computed(() => {
  const routes = Object.entries(document.data?.paths ?? {})
    .flatMap(([path, methods]) => Object.entries(methods).map(([method, operation]) => ({ method, path, operation })))
    .filter(({ path, operation }) => `${path} ${operation.summary}`.toLowerCase().includes(search.value.toLowerCase()))
  const tags = new Set([...Object.keys(t.areas), ...routes.map(({ operation }) => operation.tags[0])])
  return [...tags]
    .map((tag) => ({ title: t.areas[tag] ?? tag, routes: routes.filter(({ operation }) => operation.tags[0] === tag) }))
    .filter(({ routes }) => routes.length)
})
</script>

<template>
  <AppPage title="API" :subtitle="t.subtitle">
    <template #actions>
      <AppButton :icon="Download" :href="`${prefix}/openapi.json`">{{ t.document }}</AppButton>
    </template>
    <AppSection :title="t.example" :text="t.exampleText">
      <pre tabindex="0">{{ example }}</pre>
    </AppSection>
    <TokenList />
    <AppSection :title="t.routes">
      <template #actions>
        <input v-model.trim="search" type="search" :placeholder="common.search" :aria-label="common.search" />
      </template>
      <AsyncContent v-slot="{ data }" :resource="document">
        <section v-for="{ title, routes } in areas" :key="title" class="stack tight" :aria-label="title">
          <h3>{{ title }}</h3>
          <div class="card flush">
            <ApiRoute v-for="route in routes" :key="route.method + route.path" v-bind="route" :document="data" />
          </div>
        </section>
      </AsyncContent>
    </AppSection>
  </AppPage>
</template>
