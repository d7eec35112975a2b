package dev.penstock.operator.http;

import java.util.concurrent.CompletionStage;

/**
 * Runs on a worker thread. It may block on the API server, but waits for all else by its stage,
 * which is cancelled if the caller hangs up.
 */
public interface HttpCallHandler {
  CompletionStage<HttpReply> handle(HttpCall call);
}
