package dev.penstock.sidecar.proxy;

import java.net.InetSocketAddress;

/** A port that the proxy listens on, and the application behind it. */
public record ProxyRoute(InetSocketAddress listen, InetSocketAddress upstream) {}
