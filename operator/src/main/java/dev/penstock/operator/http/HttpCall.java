package dev.penstock.operator.http;

import org.jspecify.annotations.Nullable;

/**
 * One HTTP request, read in full.
 *
 * @param path as sent, still percent-encoded, as is {@code query}
 */
@SuppressWarnings("ArrayRecordComponent") // Handed over, never compared or shared.
public record HttpCall(
    String method,
    String path,
    @Nullable String query,
    @Nullable String authorization,
    byte[] body) {}
