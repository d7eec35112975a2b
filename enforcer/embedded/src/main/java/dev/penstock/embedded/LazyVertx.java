package dev.penstock.embedded;

import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.file.FileSystemOptions;
import org.jspecify.annotations.Nullable;

/** One small event loop for the library's own connections, started only if it has any. */
final class LazyVertx {
  private @Nullable Vertx vertx;

  synchronized Vertx get() {
    if (vertx == null) {
      vertx =
          Vertx.vertx(
              new VertxOptions()
                  .setEventLoopPoolSize(1)
                  .setWorkerPoolSize(1)
                  .setInternalBlockingPoolSize(1)
                  .setUseDaemonThread(true)
                  .setFileSystemOptions(
                      new FileSystemOptions()
                          .setClassPathResolvingEnabled(false)
                          .setFileCachingEnabled(false)));
    }
    return vertx;
  }

  synchronized void close() {
    if (vertx != null) {
      vertx.close();
    }
  }
}
