package dea.helper;

import com.sun.jdi.*;

/** An error for the agent, with one of dea's codes. The message gives the cause, and the hint the way out. */
class Failure extends RuntimeException {
    final String code;
    final String hint;

    Failure(String code, String message, String hint) {
        super(message, null, false, false);
        this.code = code;
        this.hint = hint;
    }

    static Failure evaluation(String message) {
        return new Failure("eval_failed", message, "state_inspect lists this frame's names");
    }

    /** Puts into words whatever a request has thrown. */
    static Failure of(Throwable error) {
        if (error instanceof Failure failure) return failure;
        if (error instanceof VMDisconnectedException) {
            return new Failure("wrong_state", "The program has exited", "session_wait says how");
        }
        if (error instanceof ObjectCollectedException) return evaluation("The object has been collected");
        if (error instanceof IncompatibleThreadStateException) {
            return new Failure("wrong_state", "The thread has ended, or cannot be read now", "Choose another thread");
        }
        error.printStackTrace();
        return new Failure("internal", "The Java helper failed: " + error, "Try again, or use session_restart");
    }

    Json toJson() {
        return Json.of("code", code).with("message", getMessage()).with("hint", hint);
    }
}
