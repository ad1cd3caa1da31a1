/** Names a broker, the controller, the clients or a rack, for use inside a Chinese sentence. */
export const nodeInChinese = (id: number | string): string =>
  typeof id === "number" ? `broker ${id}` : id === "clients" ? "客户端" : id;
