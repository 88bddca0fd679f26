"""Planning an inspection: poses that see a target, handed to `plan` as places with actions.

Each mode is one function, which `inspect` calls again with a higher `goal.coverage` if the real route sees too little:

    stills.via_for_photos(request, viewer, candidates, goal, home) -> list[Place | Line]
    video.via_for_video(request, viewer, candidates, goal, home) -> list[Place | Line]

`request` is in the space with the margin and the rules. `home` is the free place (3,) that the flight leaves from and
returns to, or `None` for an open flight that starts at the first entry. The entries are in flying order, and without
home. The route is then measured from `photos_of(route, camera)`, or from `plan.camera(times)` for a video.
"""
