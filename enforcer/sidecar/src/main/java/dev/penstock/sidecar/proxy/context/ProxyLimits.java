package dev.penstock.sidecar.proxy.context;

import java.time.Duration;

/**
 * The bounds that the proxy puts on its clients, whatever the policies say.
 *
 * @param headerBytes the most for a request line, and again for its header fields
 * @param headerTimeout from the first byte of a request to the end of its head
 * @param idleTimeout how long a connection with no request on it stays open
 * @param streams at once on one HTTP/2 connection
 * @param resetsPerSecond on one HTTP/2 connection, taken over ten seconds
 * @param waitingBytes the memory that all waiting requests share
 * @param minClientBytesPerSecond below which a client loses its slot; 0 for never
 */
public record ProxyLimits(
    int headerBytes,
    Duration headerTimeout,
    Duration idleTimeout,
    int connections,
    int streams,
    int resetsPerSecond,
    long waitingBytes,
    long minClientBytesPerSecond) {

  /**
   * The most for a response's head. The application is trusted, so this only stops a broken one.
   */
  public static final int RESPONSE_HEADER_BYTES = 1 << 20;

  public static final ProxyLimits DEFAULTS =
      new ProxyLimits(
          64 << 10,
          Duration.ofSeconds(30),
          Duration.ofHours(1),
          16_384,
          2048,
          1000,
          32 << 20,
          1024);
}
