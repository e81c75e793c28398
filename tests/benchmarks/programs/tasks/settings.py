"""Prepares a worker for each queue. The last should have 3 retries, as the defaults say."""

DEFAULTS = {"timeout": 30, "limits": {"retries": 3, "size": 100}}
QUEUES = [{"name": f"queue{number}", "urgent": number == 41} for number in range(60)]


def settings_for(queue):
    settings = dict(DEFAULTS)
    settings["name"] = queue["name"]
    if queue["urgent"]:
        hurry(settings)
    return settings


def hurry(settings):
    settings["timeout"] = 5
    settings["limits"]["retries"] = 0


def start_workers(queues):
    workers = []
    for queue in queues:
        workers.append(settings_for(queue))
    return workers


print("retries:", start_workers(QUEUES)[-1]["limits"]["retries"])
