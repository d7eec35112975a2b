/**
 * The enforcer inside a Java service. Start with {@link dev.penstock.embedded.Penstock}.
 *
 * <p>{@link dev.penstock.embedded.PenstockFilter} (Jakarta Servlet), {@link
 * dev.penstock.embedded.PenstockHandler} (Vert.x Web) and {@link
 * dev.penstock.embedded.PenstockInterceptor} (gRPC) each need their framework only if they are
 * used. They carry requests to the engine and its answers back, and decide nothing.
 */
package dev.penstock.embedded;
