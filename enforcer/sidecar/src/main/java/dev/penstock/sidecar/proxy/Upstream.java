package dev.penstock.sidecar.proxy;

/** The way to the application. */
interface Upstream<H extends Head> {
  /**
   * Calls {@link Exchange#onConnected} or {@link Exchange#onUnreachable}, now or later.
   *
   * @param fresh whether a connection that has been idle will not do
   */
  void connect(Exchange<H> exchange, boolean fresh);
}
