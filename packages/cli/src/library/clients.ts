// The clients as they run under Node, with real sockets, a real clock, TLS and SASL.
import { Admin as BaseAdmin, Consumer as BaseConsumer, Producer as BaseProducer } from "@tidemark/client";
import type * as base from "@tidemark/client";
import { withLogin, type LoginOptions } from "@tidemark/client/node";
import { nodeEnvironment } from "@tidemark/runtime/node";

export type ProducerOptions = base.ProducerOptions & LoginOptions;
export type ConsumerOptions = base.ConsumerOptions & LoginOptions;
export type AdminOptions = base.AdminOptions & LoginOptions;

export class Producer extends BaseProducer implements AsyncDisposable {
  constructor(options: ProducerOptions) {
    super(...withLogin(nodeEnvironment(), options));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

export class Consumer extends BaseConsumer implements AsyncDisposable {
  constructor(options: ConsumerOptions) {
    super(...withLogin(nodeEnvironment(), options));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

export class Admin extends BaseAdmin implements AsyncDisposable {
  constructor(options: AdminOptions) {
    super(...withLogin(nodeEnvironment(), options));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
