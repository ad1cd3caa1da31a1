// The clients as they run under Node, with real sockets and a real clock.
import * as client from "@tidemark/client";
import { nodeEnvironment } from "@tidemark/runtime/node/environment";

export class Producer extends client.Producer implements AsyncDisposable {
  constructor(options: client.ProducerOptions) {
    super(nodeEnvironment(), options);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

export class Consumer extends client.Consumer implements AsyncDisposable {
  constructor(options: client.ConsumerOptions) {
    super(nodeEnvironment(), options);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

export class Admin extends client.Admin implements AsyncDisposable {
  constructor(options: client.AdminOptions) {
    super(nodeEnvironment(), options);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
