import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { createServer, type IncomingMessage, request, type Server, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { resolve } from 'node:path'
import { text } from 'node:stream/consumers'

const PROGRAM = resolve(process.env.OIDC_PROVIDER ?? '../target/oidc/bin/oidc-provider-mock')

/** A request on its way to the provider. */
export interface Exchange {
  url: URL
  authorization?: string
  body: string
}

/** What a test changes between the provider and its clients. */
export interface Tampering {
  request?: (exchange: Exchange) => void
  /** Of a redirection. */
  location?: (url: URL) => void
  idToken?: (token: string) => string | Promise<string>
}

/** A real OpenID provider on loopback, behind a relay that records what passes and can change it. */
export class Provider {
  /** Another site than matchbook's `127.0.0.1`, as it would be in use. */
  issuer = ''
  tampering: Tampering = {}
  exchanges: Exchange[] = []
  private port = 0
  private process?: ChildProcess
  private relay?: Server

  async start(): Promise<void> {
    this.port = await freePort()
    const child = spawn(PROGRAM, ['--port', String(this.port), '--require-nonce', 'true'])
    this.process = child
    await new Promise((resolve, reject) => {
      child.stderr.on('data', (chunk: Buffer) => chunk.includes('running on') && resolve(undefined))
      child.stdout.resume()
      child.on('error', reject).on('exit', () => reject(new Error('the provider ended')))
    })
    this.relay = createServer((incoming, outgoing) => void this.pass(incoming, outgoing)).listen(0, '127.0.0.1')
    await once(this.relay, 'listening')
    this.issuer = `http://localhost:${(this.relay.address() as AddressInfo).port}`
  }

  stop(): void {
    this.process?.kill()
    this.relay?.close()
  }

  async setClaims(subject: string, claims: object): Promise<void> {
    const headers = { 'content-type': 'application/json' }
    await fetch(`http://127.0.0.1:${this.port}/users/${subject}`, {
      method: 'PUT',
      headers,
      body: JSON.stringify(claims),
    })
  }

  private async pass(incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
    const url = new URL(incoming.url ?? '', this.issuer)
    if (url.pathname === '/favicon.ico') return void outgoing.end()
    const exchange = { url, authorization: incoming.headers.authorization, body: await text(incoming) }
    this.exchanges.push(exchange)
    this.tampering.request?.(exchange)
    const { authorization = '', body } = exchange
    const headers = { ...incoming.headers, authorization, 'content-length': Buffer.byteLength(body) }
    const target = { host: '127.0.0.1', port: this.port, method: incoming.method, path: url.pathname + url.search }
    const [reply] = (await once(request({ ...target, headers }).end(body), 'response')) as [IncomingMessage]

    // Its pages would load a style sheet from the internet.
    let content = (await text(reply)).replace(/<link[^>]*>/g, '')
    const { location, idToken } = this.tampering
    if (idToken && url.pathname.endsWith('/token')) {
      const tokens = JSON.parse(content) as { id_token: string }
      content = JSON.stringify({ ...tokens, id_token: await idToken(tokens.id_token) })
    }
    if (location && reply.headers.location) {
      const destination = new URL(reply.headers.location)
      location(destination)
      reply.headers.location = destination.href
    }
    outgoing.writeHead(reply.statusCode ?? 502, { ...reply.headers, 'content-length': Buffer.byteLength(content) })
    outgoing.end(content)
  }
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const { port } = server.address() as AddressInfo
  await once(server.close(), 'close')
  return port
}
