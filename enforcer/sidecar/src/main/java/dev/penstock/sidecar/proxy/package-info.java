/**
 * The streaming proxy: Netty's HTTP codecs on Vert.x's event loops. Downstream is the client's
 * side, and upstream is the application's.
 *
 * <p>Start reading at {@link dev.penstock.sidecar.proxy.exchange.Exchange}, the path of one request
 * in either protocol. It joins a downstream and an upstream endpoint, which the packages {@code
 * http1} and {@code http2} implement, by one body relay in each direction. All of these belong to
 * the worker whose event loop accepted the connection, and take no locks. The package {@code
 * context} holds what the workers share.
 */
package dev.penstock.sidecar.proxy;
