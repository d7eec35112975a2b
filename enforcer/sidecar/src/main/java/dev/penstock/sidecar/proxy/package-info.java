/**
 * The streaming proxy: Netty's HTTP codecs on Vert.x's event loops.
 *
 * <p>{@link dev.penstock.sidecar.proxy.Exchange} is the path of one request, whatever its protocol.
 * It joins two {@link dev.penstock.sidecar.proxy.End}s, the client's and the application's, by a
 * {@link dev.penstock.sidecar.proxy.Relay} in each direction. All of these belong to the {@link
 * dev.penstock.sidecar.proxy.Worker} whose event loop accepted the connection, and take no locks.
 */
package dev.penstock.sidecar.proxy;
