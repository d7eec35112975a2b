package dev.penstock.operator.http;

import java.util.concurrent.Executor;

/**
 * Where the requests for a path go. Endpoints with separate workers cannot starve each other.
 *
 * @param path matched exactly, or as a prefix if it ends with a slash
 */
public record HttpEndpoint(
    String path, int maxBodyBytes, Executor workers, HttpCallHandler handler) {
  boolean matches(String requested) {
    return path.endsWith("/") ? requested.startsWith(path) : requested.equals(path);
  }
}
