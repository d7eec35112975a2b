package dev.penstock.sidecar.proxy.exchange;

/** Gives exchanges a connection to the application. */
public interface UpstreamPool<H extends MessageHead> {
  /**
   * Calls {@link Exchange#onConnected} or {@link Exchange#onUnreachable}, now or later.
   *
   * @param fresh whether a connection that has been idle will not do
   */
  void connect(Exchange<H> exchange, boolean fresh);
}
